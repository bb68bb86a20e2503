// Any text is either refused with a Taskwell error, or is a schedule whose firings ascend and whose
// text reads back as the same schedule.
#include <cstdio>
#include <cstdlib>

#include <taskwell/error.hpp>
#include <taskwell/instant.hpp>
#include <taskwell/schedule.hpp>

namespace {

using namespace taskwell;
using namespace std::chrono_literals;

void require(bool holds, const char* promise, const Schedule& schedule) {
  if (holds) return;
  std::fprintf(stderr, "broken: %s, for %s\n", promise, schedule.text().c_str());
  std::abort();
}

const ScheduleRegistry& registry() {
  static const ScheduleRegistry with_hours = [] {
    ScheduleRegistry made;
    made.add("hours", [](Instant after) { return std::chrono::floor<std::chrono::hours>(after) + 1h; });
    return made;
  }();
  return with_hours;
}

void check(const Schedule& parsed) {
  const Schedule reread = parse_schedule(parsed.text(), {.zone = "Asia/Tokyo", .custom = &registry()});
  require(reread == parsed, "the text reads back unchanged", parsed);
  require(reread.describe() == parsed.describe(), "so does the description", parsed);

  const Instant now = parse_instant("2027-10-31T00:30:00Z");
  const Schedule schedule = parsed.seeded("fuzz").starting(now);
  const Schedule again = reread.starting(now).seeded("fuzz");
  for (Instant after : {Instant::min(), now, parse_instant("2199-12-30T00:00:00Z"), Instant::max()}) {
    for (int i = 0; i < 3; ++i) {
      const std::optional<Instant> found = schedule.next(after);
      require(found == again.next(after), "the text fires identically", parsed);
      if (!found) break;
      require(*found > after, "firings ascend", parsed);
      require(schedule.next(*found - 1ns) == found, "a firing is found from just before it", parsed);
      after = *found;
    }
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text{reinterpret_cast<const char*>(data), size};
  std::optional<Schedule> schedule;
  try {
    schedule = parse_schedule(text, {.zone = "Europe/Berlin", .custom = &registry()});
  } catch (const Error&) {
    return 0;
  }
  try {
    check(*schedule);
  } catch (const LimitExceeded&) {
    return 0;
  }
  return 0;
}
