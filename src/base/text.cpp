#include <taskwell/text.hpp>

#include <algorithm>
#include <numeric>

namespace taskwell {
namespace {

/// Edits that turn `a` into `b`; swapping two neighbours counts as one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> last(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(last.begin(), last.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
    older.swap(last);
    last.swap(row);
  }
  return last[b.size()];
}

void append_escape(std::string& out, unsigned char byte) {
  constexpr std::string_view digits = "0123456789abcdef";
  out += {'\\', 'x', digits[byte >> 4U], digits[byte & 15U]};
}

}  // namespace

std::string did_you_mean(std::string_view given, const std::vector<std::string>& known) {
  const std::string wanted = lower(first_bytes(given, 200));
  std::size_t best = std::max<std::size_t>(1, (wanted.size() + 1) / 3) + 1;
  const std::string* nearest = nullptr;
  for (const std::string& name : known) {
    const std::size_t distance = edit_distance(wanted, lower(name));
    if (distance < best) {
      best = distance;
      nearest = &name;
    }
  }
  return nearest == nullptr ? std::string{} : "; did you mean " + in_quotes(*nearest) + "?";
}

std::string printable(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  unsigned char previous = 0;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte == '\n') {
      out += "\\n";
    } else if ((byte < 0x20 && byte != '\t') || byte == 0x7f) {
      append_escape(out, byte);
    } else if (byte >= 0x80 && byte < 0xa0 && (previous == 0xc2 || previous < 0x80)) {
      // Terminals obey the controls U+0080 to U+009F too, as UTF-8 or as bare bytes.
      if (previous == 0xc2) out.pop_back();
      append_escape(out, byte);
      previous = 0;
      continue;
    } else {
      out += letter;
    }
    previous = byte;
  }
  return out;
}

std::string in_quotes(std::string_view text) {
  const std::string_view shown = first_bytes(text, 80);
  std::string out{'"'};
  out += printable(shown);
  out += shown.size() < text.size() ? "...\"" : "\"";
  return out;
}

std::string_view first_bytes(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  for (int step = 0; step < 3 && bytes > 0 && (static_cast<unsigned char>(text[bytes]) & 0xc0U) == 0x80;
       ++step) {
    --bytes;
  }
  return text.substr(0, bytes);
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n\f\v";
  const std::size_t first = text.find_first_not_of(space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::string lower(std::string_view text) {
  std::string out{text};
  for (char& letter : out) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return out;
}

std::string message_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& thrown) {
    return thrown.what();
  } catch (const std::string& thrown) {
    return thrown;
  } catch (const char* thrown) {
    return thrown;
  } catch (...) {
    return "an exception that is not a std::exception";
  }
}

}  // namespace taskwell
