// A chain, a graph, a promise and a coroutine.

#include <iostream>

#include <taskwell/runtime.hpp>

namespace tw = taskwell;

namespace {

std::string download() { throw std::runtime_error{"the server is down"}; }

tw::Future<int> sum_of_squares(tw::Pool pool, std::vector<int> numbers) {
  int sum = 0;
  for (const int n : numbers) sum += co_await pool.submit([n] { return n * n; });
  co_return sum;
}

}  // namespace

int main() {
  tw::Runtime runtime;
  const tw::Pool io = runtime.pool("io", {.limit = 8});

  const tw::Future<std::size_t> length =
      io.submit(download)
          .recover([] { return std::string{"cached page"}; })
          .then(runtime.default_pool(), [](const std::string& page) { return page.size(); });
  std::cout << "chain: " << length.get() << '\n';

  const tw::Promise<int> answer;
  const tw::Future<int> left = runtime.submit([] { return 20; });
  const tw::Future<int> right = answer.future();
  const tw::Future<int> sum = runtime.after(left, right).submit([=] { return left.get() + right.get(); });
  std::cout << "first to end: " << tw::when_any(left, right).get() << '\n';
  answer.set_value(22);
  std::cout << "graph: " << sum.get() << '\n';

  std::cout << "coroutine: " << sum_of_squares(io, {1, 3, 4}).get() << '\n';
}
