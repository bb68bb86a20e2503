#include <future>

#include <boost/asio/packaged_task.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>

#include "workloads.hpp"

namespace bench {
namespace {

namespace asio = boost::asio;

double post(int threads) {
  asio::thread_pool pool{workers};
  return time_posts(threads, [&](auto task) { asio::post(pool, task); }, [&] { pool.join(); });
}

double submit() {
  asio::thread_pool pool{workers};
  return time_submits([&](auto task) { return asio::post(pool, std::packaged_task<int()>{task}); });
}

double round_trip() {
  asio::thread_pool pool{workers};
  return time_round_trips([&](auto task) { return asio::post(pool, std::packaged_task<int()>{task}).get(); });
}

double timers() {
  using Clock = std::chrono::steady_clock;
  using Timer = asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, asio::thread_pool::executor_type>;
  asio::thread_pool pool{workers};
  std::vector<Timer> armed;
  armed.reserve(tasks);
  return seconds([&] {
    for (int i = 0; i < tasks; ++i) {
      armed.emplace_back(pool.get_executor(), std::chrono::hours{1}).async_wait([](const auto&) {});
    }
    for (Timer& timer : armed) require(timer.cancel() == 1);
    pool.join();
    armed.clear();
  });
}

const Entry entry{[]() -> std::vector<Contender> {
  const std::string name = "Asio";
  return {{Workload::post, name, "post", [] { return post(1); }},
          {Workload::post_from_four, name, "post", [] { return post(4); }},
          {Workload::submit, name, "post, packaged_task", submit},
          {Workload::round_trip, name, "post, packaged_task", round_trip},
          {Workload::timers, name, "steady_timer", timers}};
}};

}  // namespace
}  // namespace bench
