#include "base/waker.hpp"

#include <utility>

namespace taskwell::detail {

Waker::Waker(Clock& clock) : clock_(clock), moves_(clock.on_move([this] { wake(); })) {}

void Waker::wake() {
  {
    const std::scoped_lock lock{mutex_};
    if (std::exchange(woken_, true)) return;
  }
  changed_.notify_one();
}

bool Waker::sleep_until(SteadyTime deadline) {
  std::unique_lock lock{mutex_};
  if (clock_.manual() || deadline == SteadyTime::max()) {
    changed_.wait(lock, [&] { return woken_ || clock_.steady() >= deadline; });
  } else {
    changed_.wait_until(lock, deadline, [&] { return woken_; });
  }
  return std::exchange(woken_, false);
}

}  // namespace taskwell::detail
