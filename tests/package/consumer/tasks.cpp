#include <taskwell/runtime.hpp>

int main() {
  taskwell::Runtime runtime;
  return runtime.submit([] { return 6; }).then([](int six) { return six * 7; }).get() == 42 ? 0 : 1;
}
