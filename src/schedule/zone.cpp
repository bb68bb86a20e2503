#include "schedule/zone.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <mutex>
#include <optional>

#include <cctz/time_zone.h>

#include <taskwell/instant.hpp>
#include <taskwell/text.hpp>

#include "schedule/words.hpp"

namespace taskwell {
namespace schedules {
namespace {

namespace fs = std::filesystem;

fs::path zone_folder() {
  const char* const folder = std::getenv("TZDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/usr/share/zoneinfo";
}

/// The names in the zone database. cctz would also load any file path, so it sees only these.
std::vector<std::string> list_zones() {
  std::vector<std::string> names{"UTC"};
  const fs::path folder = zone_folder();
  std::error_code error;
  for (fs::recursive_directory_iterator entry{folder, error}, end; entry != end; entry.increment(error)) {
    // Zones begin with a capital, unlike the tables and the `posix` and `right` variants beside them.
    const char initial = entry->path().filename().native().front();
    if (initial < 'A' || initial > 'Z') {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory(error)) {
      names.push_back(entry->path().lexically_relative(folder));
    }
  }
  return names;
}

/// For `Berlin` or `Europe/Berln`, a hint at `Europe/Berlin`.
std::string suggest(std::string_view name, const std::vector<std::string>& known) {
  const std::string city = "/" + lower(name);
  for (const std::string& candidate : known) {
    if (lower(candidate).ends_with(city)) return did_you_mean(candidate, {candidate});
  }
  const std::string hint = name.size() > 4 ? did_you_mean(name, known) : "";
  return hint.empty() ? "; use an IANA name such as Europe/Berlin" : hint;
}

std::vector<Zone::Span> load_spans(const std::string& name) {
  cctz::time_zone zone;
  if (!cctz::load_time_zone(name, &zone))
    refuse("zone", "the file for " + in_quotes(name) + " is unreadable");
  const auto point = [](Millis time) {
    return cctz::time_point<cctz::seconds>{cctz::seconds{time / one_second}};
  };
  const auto reading = [](cctz::civil_second civil) { return (civil - cctz::civil_second{}) * one_second; };

  Millis time = earliest - 7 * one_day;
  std::vector<Zone::Span> spans{{-never, never, zone.lookup(point(time)).offset * one_second}};
  for (cctz::time_zone::civil_transition change; zone.next_transition(point(time), &change);) {
    time = reading(change.from) - spans.back().offset;
    if (time > latest) break;
    spans.back().end = time;
    spans.push_back({time, never, reading(change.to) - time});
  }
  return spans;
}

/// The zones in use. They are facts about the machine and never change, so runtimes may share them.
class Database {
 public:
  const Zone& find(std::string_view name, std::string_view where) {
    const std::string key = lower(name);
    const std::scoped_lock lock{mutex_};
    if (const auto found = loaded_.find(key); found != loaded_.end()) return found->second;
    for (const std::string& known : names_) {
      if (lower(known) == key) return loaded_.try_emplace(key, known, load_spans(known)).first->second;
    }
    refuse(where, in_quotes(name) + " is unknown" +
                      (names_.size() == 1 ? "; is tzdata installed?" : suggest(name, names_)));
  }

 private:
  std::mutex mutex_;
  std::vector<std::string> names_ = list_zones();
  std::map<std::string, Zone> loaded_;
};

std::string contents_of(const fs::path& file) {
  std::ifstream in{file, std::ios::binary};
  return {std::istreambuf_iterator<char>{in}, {}};
}

/// The zone that `file` links to, or is a copy of. /etc/timezone only chooses among equals: it goes stale.
std::string name_of_file(fs::path file) {
  constexpr int most_links = 40;
  std::error_code error;
  for (int links = 0; links < most_links; ++links) {
    for (const std::string_view folder : {"zoneinfo/posix/", "zoneinfo/"}) {
      const std::size_t at = file.native().rfind(folder);
      if (at != std::string::npos) return file.native().substr(at + folder.size());
    }
    if (!fs::is_symlink(file, error)) break;
    file = file.parent_path() / fs::read_symlink(file, error);
  }
  std::vector<std::string> names = list_zones();
  // Names such as Asia/Tokyo go before their aliases, such as Japan.
  std::ranges::sort(names, {}, [](const std::string& name) {
    return std::pair{fs::is_symlink(zone_folder() / name), name};
  });
  if (std::string stated; std::ifstream{"/etc/timezone"} >> stated) names.insert(names.begin(), stated);
  const std::uintmax_t size = fs::file_size(file, error);
  const bool readable = !error;
  for (const std::string& name : names) {
    const fs::path known = zone_folder() / name;
    if (readable && fs::file_size(known, error) == size && contents_of(known) == contents_of(file))
      return name;
  }
  refuse("the machine's zone",
         in_quotes(file.native()) +
             " is not in the zone database; give a zone, or set TZ to one such as Europe/Berlin");
}

std::string local_zone_name() {
  const char* const variable = std::getenv("TZ");
  std::string_view value = variable != nullptr ? variable : "/etc/localtime";
  if (value.starts_with(':')) value.remove_prefix(1);
  std::error_code error;
  if (value.empty() || value == "UTC0" || (value == "/etc/localtime" && !fs::exists(value, error)))
    return "UTC";
  return value.starts_with('/') ? name_of_file(value) : std::string{value};
}

}  // namespace

Zone::Zone(std::string name, std::vector<Span> spans) : name_{std::move(name)}, spans_{std::move(spans)} {
  std::uint16_t span = 0;
  for (Millis time = earliest; time <= latest; time += Millis{1} << index_shift) {
    while (time >= spans_[span].end) ++span;
    index_.push_back(span);
  }
}

const Zone& Zone::named(std::string_view name) {
  // Never destroyed, so that schedules stay usable while the program exits.
  static auto* const database = new Database;
  if (!name.empty()) return database->find(trim(name), "zone");
  return database->find(local_zone_name(), "the machine's zone");
}

}  // namespace schedules

std::string local_zone() { return schedules::Zone::named({}).name(); }

}  // namespace taskwell
