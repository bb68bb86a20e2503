// A list with a result for each item, the same list failing fast, and a stream of any length.

#include <iostream>
#include <iterator>
#include <sstream>

#include <taskwell/runtime.hpp>
#include <taskwell/text.hpp>

namespace tw = taskwell;
using namespace std::chrono_literals;

namespace {

int parse(const std::string& word) {
  if (word.find_first_not_of("0123456789") != std::string::npos)
    throw std::invalid_argument{word + " is no number"};
  return std::stoi(word);
}

/// The words of a stream, read as they are needed.
struct Words {
  std::istream& in;
  [[nodiscard]] std::istream_iterator<std::string> begin() const { return {in}; }
  [[nodiscard]] static std::istream_iterator<std::string> end() { return {}; }
};

}  // namespace

int main() {
  tw::Runtime runtime;
  const tw::Pool pool = runtime.pool("parsers", {.limit = 20});
  const std::vector<std::string> words{"1", "22", "three", "4"};

  for (const tw::Future<int>& item : pool.map(words, parse).get()) {
    std::cout << (item.error() ? tw::message_of(item.error()) : std::to_string(item.get())) << '\n';
  }

  const tw::Batch<int> strict = pool.map(words, parse, {.timeout = 1min, .fail_fast = true});
  try {
    strict.get();
  } catch (const std::invalid_argument& error) {
    std::cout << "item " << *strict.failed_index() << " failed: " << error.what() << '\n';
  }

  std::stringstream file;
  for (int i = 0; i < 100'000; ++i) file << (i == 500 ? "oops" : std::to_string(i)) << '\n';
  const auto complain = [](std::size_t line, const std::exception_ptr& error) {
    std::cout << "line " << line + 1 << ": " << tw::message_of(error) << '\n';
  };
  const tw::BatchCounts counts = pool.for_each(Words{file}, parse, {.on_error = complain});
  std::cout << counts.succeeded << " parsed, " << counts.failed << " failed\n";
}
