#include "runtime/pool_core.hpp"

#include <taskwell/error.hpp>
#include <taskwell/text.hpp>

#include "runtime/core.hpp"

namespace taskwell::detail {

PoolCore::PoolCore(std::shared_ptr<Core> owner, std::string pool_name, PoolOptions declared, unsigned number)
    : core(std::move(owner)),
      serial_number(number),
      serial(declared.limit == 1),
      gate(declared.capacity ? bounded : 0),
      name(std::move(pool_name)),
      options(std::move(declared)),
      limit(options.limit) {
  if (options.on_error)
    on_error = std::make_shared<const ErrorHandler>(std::exchange(options.on_error, nullptr));
}

bool PoolCore::within(const PoolCore& other) const noexcept {
  return name.starts_with(other.name) && (name.size() == other.name.size() || name[other.name.size()] == '.');
}

void PoolCore::announce_slowly() noexcept { core->dispatcher().announce(*this); }

void PoolCore::refuse() const {
  const bool whole = (gate.load() & shutting_down) != 0;
  throw Refused{"pool " + in_quotes(name) + " takes no new work: " +
                (whole ? "its runtime has been shut down" : "it has been closed or has expired")};
}

bool PoolCore::admit(WhenFull when_full, const std::atomic<bool>* give_up) {
  Worker* const worker = core->own_worker();
  const auto check_open = [&] {
    const std::uint32_t now = gate.load();
    if ((now & closing) != 0 || queue.sealed() || ((now & shutting_down) != 0 && worker == nullptr)) refuse();
  };
  check_open();
  if (!options.capacity) return false;

  for (;;) {
    std::unique_lock lock{room_mutex_};
    check_open();
    if (admitted_ < *options.capacity) {
      ++admitted_;
      return true;
    }
    if (when_full == WhenFull::refuse) {
      throw Refused{"pool " + in_quotes(name) + " is full: " + std::to_string(admitted_) +
                    " tasks are waiting"};
    }
    if (give_up != nullptr && *give_up) return false;
    // A task that holds a slot which the queue needs would wait for itself.
    if (worker != nullptr && core->dispatcher().holds_up(*worker, *this)) return false;
    const Future<void> room = room_waiters_.emplace_back().future();
    lock.unlock();
    try {
      room.wait();
    } catch (const Interrupted&) {
      if (!room.cancel()) turn_away_waiters();
      throw;
    }
  }
}

void PoolCore::vacate() noexcept {
  std::unique_lock lock{room_mutex_};
  --admitted_;
  while (!room_waiters_.empty()) {
    const Promise<void> first = std::move(room_waiters_.front());
    room_waiters_.pop_front();
    lock.unlock();
    if (first.set_value()) return;
    lock.lock();
  }
}

void PoolCore::turn_away_waiters() noexcept {
  std::unique_lock lock{room_mutex_};
  if (room_waiters_.empty()) return;
  const auto waiters = std::exchange(room_waiters_, {});
  lock.unlock();
  for (const Promise<void>& waiter : waiters) waiter.set_value();
}

}  // namespace taskwell::detail
