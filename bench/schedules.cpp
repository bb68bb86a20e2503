// Times `Schedule::next`. For each line of standard input, prints the median nanoseconds per call and the
// sum of the answers in seconds. SchedulesQuartz.java does the same work with Quartz.
#include <algorithm>
#include <iostream>

#include <taskwell/schedule.hpp>

int main(int argc, char** argv) {
  using namespace std::chrono;
  if (argc != 2) {
    std::cerr << "Usage: bench_schedules ZONE <SCHEDULES (or run ./dev bench schedules)\n";
    return 2;
  }
  // Scattered over 2027 and in no order, so that nothing is learnt from one call for the next.
  std::vector<taskwell::Instant> starts(2000);
  std::int64_t state = 1;
  for (taskwell::Instant& start : starts) {
    state = state * 48'271 % 2'147'483'647;
    start = taskwell::Instant{seconds{1'798'761'600 + state % 31'536'000}};
  }

  for (std::string text; std::getline(std::cin, text);) {
    const taskwell::Schedule schedule = taskwell::cron(text, argv[1]);
    std::vector<double> rounds(21);
    std::int64_t sum = 0;
    for (double& round : rounds) {
      sum = 0;
      const auto began = steady_clock::now();
      for (const taskwell::Instant start : starts) {
        sum += schedule.next(start).value_or(taskwell::Instant{}).time_since_epoch() / 1s;
      }
      round = duration<double, std::nano>{steady_clock::now() - began}.count() /
              static_cast<double>(starts.size());
    }
    std::sort(rounds.begin(), rounds.end());
    std::cout << rounds[rounds.size() / 2] << '\t' << sum << '\n';
  }
}
