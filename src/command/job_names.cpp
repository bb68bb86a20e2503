#include "command/job_names.hpp"

#include <algorithm>
#include <filesystem>
#include <vector>

#include <taskwell/text.hpp>

#include "command/problems.hpp"

namespace taskwell::command {
namespace {

using Words = std::vector<std::string>;

/// Commands that prepare for the one that matters.
constexpr std::string_view preludes = " cd sleep test [ [[ . source export set umask ulimit command if ";
/// Programs that run the one that matters.
constexpr std::string_view wrappers =
    " bash bundle chronic chrt dash env exec flock ionice java nice node nohup perl php python python2 "
    "python3"
    " ruby sh sudo then time timeout zsh ";

bool is_among(const std::string& word, std::string_view list) {
  return list.find(' ' + word + ' ') != std::string_view::npos;
}

bool is_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || static_cast<unsigned char>(letter) >= 0x80;
}

/// The file's name without its extension, in letters, digits, `_` and `-`.
std::string slug(const std::string& word) {
  std::string slug;
  for (const char letter : lower(std::filesystem::path{word}.stem().native())) {
    if (is_letter(letter) || (letter >= '0' && letter <= '9') || letter == '_') {
      slug += letter;
    } else if (!slug.empty() && !slug.ends_with('-')) {
      slug += '-';
    }
  }
  if (slug.ends_with('-')) slug.pop_back();
  return printable(slug) == slug ? std::string{first_bytes(slug, 24)} : std::string{};
}

bool could_be_program(const std::string& word) {
  const std::string name = slug(word);
  const bool is_lock_file = word.ends_with(".lock") || word.find("/lock/") != std::string::npos;
  return !word.starts_with('-') && word.find('=') == std::string::npos && !is_lock_file && !name.empty() &&
         (is_letter(name.front()) || name.size() > 3) && !is_among(name, wrappers);
}

bool is_plain_word(const std::string& word) {
  return is_letter(word.front()) && std::ranges::all_of(word, [](char letter) {
           return is_letter(letter) || letter == '-' || letter == ':';
         });
}

/// Empty for a command that only prepares.
std::string name_for_simple(const Words& words) {
  auto word = std::ranges::find_if(words, could_be_program);
  if (word == words.end() || is_among(words.front(), preludes) || is_among(slug(*word), preludes)) return {};
  std::string name = slug(*word);
  const auto end = word + std::min<std::ptrdiff_t>(3, words.end() - word);
  for (++word; word != end && is_plain_word(*word); ++word) name += '-' + slug(*word);
  return std::string{first_bytes(name, 40)};
}

}  // namespace

std::string name_for(std::string_view command) {
  while (!command.empty()) {
    const std::size_t end = std::min(command.find_first_of(";&|"), command.size());
    std::string name = name_for_simple(words_of(command.substr(0, end)));
    if (!name.empty()) return name;
    command.remove_prefix(std::min(end + 1, command.size()));
  }
  return "job";
}

}  // namespace taskwell::command
