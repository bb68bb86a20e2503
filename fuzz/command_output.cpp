// A command's output is sorted the same wherever the pipe cuts it.

#include <cstdint>

#include "command/output.hpp"

namespace {

std::string sorted(std::string_view text, std::size_t piece) {
  namespace command = taskwell::command;
  std::string seen;
  command::OutputReader reader{
      [&](std::string_view lines) { (seen += lines) += '\n'; },
      [&](const command::ProgressLine& line) { (seen += std::to_string(line.done)) += line.item; }};
  for (std::size_t at = 0; at < text.size(); at += piece) reader.add(text.substr(at, piece));
  reader.finish();
  return seen;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0 || size > taskwell::command::OutputReader::longest_line) return 0;
  const std::string_view text{reinterpret_cast<const char*>(data), size};
  if (sorted(text, size) != sorted(text, data[0] % 16U + 1)) __builtin_trap();
  return 0;
}
