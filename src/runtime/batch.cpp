#include <taskwell/batch.hpp>

#include <algorithm>
#include <mutex>
#include <stop_token>

#include "runtime/core.hpp"
#include "runtime/lifecycle.hpp"
#include "runtime/node_state.hpp"
#include "runtime/wait.hpp"

namespace taskwell::detail {
namespace {

/// Cancels an item unless it is running. Composite work is asked through the task that it stands for.
void cancel_unstarted(Node& item) noexcept {
  const Extra* const extra = (state_of(item) & bits::external) != 0 ? item.extra : nullptr;
  if (extra != nullptr && extra->delegate) return cancel_unstarted(*extra->delegate);
  if (extra == nullptr || !extra->meter) abort(item);
}

}  // namespace

/// Counts the items of one batch, halts them, and ends the batch's future when the last has ended.
class BatchState : public std::enable_shared_from_this<BatchState> {
 public:
  BatchState(PoolCore* pool, BatchOptions options, bool streaming)
      : pool_(pool),
        options_(std::move(options)),
        streaming_(streaming),
        end_(pool),
        meter_(Meter::make(pool)) {
    if (options_.context != nullptr) reporter_ = MeterRef{&options_.context->meter()};
    if (streaming_) window_ = 1024 + 2 * std::min<std::size_t>(Pool{pool_}.limit(), 1U << 20U);
  }

  void begin(std::optional<std::size_t> size) {
    end_.future().node().extra->meter = meter_;
    meter_->mark_composite();
    meter_->begin({});
    if (size) {
      const auto total = static_cast<std::int64_t>(*size);
      meter_->set_total(total);
      if (reporter_) reporter_->set_total(reporter_->done + total);
    }
    stop_with(*meter_, on_own_stop_);
    if (reporter_) stop_with(reporter_->root(), on_context_stop_);
    if (!options_.timeout) return;
    const auto expire = [weak = weak_from_this(), span = *options_.timeout] {
      const Timeout error{"the batch did not finish within " + format_duration(span)};
      if (const auto self = weak.lock())
        self->halt(std::make_exception_ptr(error), self->options_.stop_running);
    };
    if (*options_.timeout <= Duration::zero()) return expire();
    timer_ = call_later(meter_->service(), *options_.timeout, expire);
  }

  NodeRef start(Node& node) {
    const TaskOptions options{.priority = options_.priority};
    NodeRef item = submit_unless(halted_, node, *pool_, unless_plain(options));
    add(item);
    return item;
  }

  void add(const NodeRef& item) {
    std::unique_lock lock{mutex_};
    if (free_slots_.empty()) {
      free_slots_.push_back(slots_.size());
      slots_.emplace_back();
    }
    const std::size_t slot = free_slots_.back();
    free_slots_.pop_back();
    slots_[slot] = {added_++, item};
    ++unfinished_;
    const bool halted = halted_;
    const bool stopping = stopping_;
    lock.unlock();
    if (halted) stop_item(*item, stopping);
    listen(*item, [self = shared_from_this(), slot] { self->item_ended(slot); });
  }

  bool wait_for_room() {
    if (unfinished_ >= window_) {
      const Promise<void> room{pool_.get()};
      std::unique_lock lock{mutex_};
      if (unfinished_ >= window_) {
        room_ = room;
        lock.unlock();
        if (thread_cache.worker != nullptr) room.stand_for(unfinished());
        room.future().wait();
      }
    }
    if (has_errors_) deliver_errors();
    return !halted_;
  }

  Future<void> close() {
    end_.stand_for(unfinished());
    std::unique_lock lock{mutex_};
    closed_ = true;
    end_if_over(lock);
    return end_.future();
  }

  BatchCounts finish(const Future<void>& end) {
    end.wait();
    deliver_errors();
    end.get();
    return counts_;
  }

  /// Stops everything, and waits: the items may refer to the stack that is being unwound.
  void abandon() noexcept {
    halt(std::make_exception_ptr(Cancelled{"the batch was abandoned"}), true);
    wait_despite_interruption(close().node());
  }

  std::optional<std::size_t> failed_index() const {
    const std::scoped_lock lock{mutex_};
    return failed_index_;
  }

 private:
  using OnStop = std::optional<std::stop_callback<std::function<void()>>>;
  struct Item {
    std::size_t index = 0;
    NodeRef node;
  };

  void stop_with(Meter& source, OnStop& callback) {
    callback.emplace(source.token(), [weak = weak_from_this(), &source] {
      const auto self = weak.lock();
      if (!self || self->end_.future().ready()) return;
      source.mark_seen();
      self->halt(source.error_for(*source.stop_cause()), true);
    });
  }

  static void stop_item(Node& item, bool even_if_running) noexcept {
    if (even_if_running) {
      request_stop(item, StopCause::cancel);
    } else {
      cancel_unstarted(item);
    }
  }

  /// Returns whether this is the error that the batch will end with.
  bool halt(const std::exception_ptr& error, bool stop_running) {
    std::unique_lock lock{mutex_};
    if (over_ || (halted_ && (stopping_ || !stop_running))) return false;
    const bool first = !halted_.exchange(true);
    if (first) error_ = error;
    stopping_ = stop_running;
    lock.unlock();
    if (pool_) pool_->turn_away_waiters();
    // The unstarted ones go first, or a stopped item would make room for them.
    const std::vector<NodeRef> items = unfinished();
    for (const NodeRef& item : items) stop_item(*item, false);
    for (const NodeRef& item : items) stop_item(*item, stop_running);
    return first;
  }

  /// In the order added.
  std::vector<NodeRef> unfinished() const {
    std::vector<Item> items;
    {
      const std::scoped_lock lock{mutex_};
      std::copy_if(slots_.begin(), slots_.end(), std::back_inserter(items),
                   [](const Item& item) { return bool{item.node}; });
    }
    if (streaming_)
      std::sort(items.begin(), items.end(), [](const Item& a, const Item& b) { return a.index < b.index; });
    std::vector<NodeRef> nodes;
    nodes.reserve(items.size());
    for (Item& item : items) nodes.push_back(std::move(item.node));
    return nodes;
  }

  void item_ended(std::size_t slot) {
    std::unique_lock lock{mutex_};
    const Item item = std::move(slots_[slot]);
    if (streaming_) free_slots_.push_back(slot);
    const std::uint32_t phase = phase_of(state_of(*item.node));
    ++(phase == bits::succeeded ? counts_.succeeded
       : phase == bits::failed  ? counts_.failed
                                : counts_.cancelled);
    if (phase != bits::succeeded) note_failure(item, phase, lock);
    if (phase != bits::cancelled) {
      report(*meter_);
      if (reporter_) report(*reporter_);
    }
    if (--unfinished_ <= window_ / 2 && room_) {
      const Promise<void> room = *std::exchange(room_, std::nullopt);
      lock.unlock();
      room.set_value();
      lock.lock();
    }
    end_if_over(lock);
  }

  void note_failure(const Item& item, std::uint32_t phase, std::unique_lock<std::mutex>& lock) {
    const bool halts = options_.fail_fast && !halted_ && !failed_index_;
    if (!failed_index_ && (halts || phase == bits::failed)) failed_index_ = item.index;
    if (streaming_ && phase == bits::failed && options_.on_error) {
      errors_.push_back(item);
      has_errors_ = true;
    }
    if (!halts) return;
    lock.unlock();
    const std::exception_ptr error = AnyFuture{item.node}.error();
    if (!halt(error, options_.stop_running) && phase == bits::failed && !options_.on_error) {
      report_unobserved(pool_.get(), error, {});
    }
    lock.lock();
  }

  static void report(Meter& meter) noexcept {
    meter.done.fetch_add(1, std::memory_order_relaxed);
    meter.root().stamp();
  }

  void end_if_over(std::unique_lock<std::mutex>& lock) {
    if (!closed_ || unfinished_ != 0 || std::exchange(over_, true)) return;
    slots_ = {};
    lock.unlock();
    if (timer_) abort(*timer_);
    if (error_) {
      end_.set_exception(error_);
    } else {
      end_.set_value();
    }
  }

  void deliver_errors() {
    std::unique_lock lock{mutex_};
    has_errors_ = false;
    const std::vector<Item> errors = std::exchange(errors_, {});
    lock.unlock();
    for (const Item& item : errors) options_.on_error(item.index, AnyFuture{item.node}.error());
  }

  const PoolRef pool_;
  const BatchOptions options_;
  const bool streaming_;
  std::size_t window_ = 0;
  const Promise<void> end_;
  const MeterRef meter_;
  MeterRef reporter_;
  NodeRef timer_;

  // The atomics may be read without the mutex.
  mutable std::mutex mutex_;
  std::vector<Item> slots_;
  std::vector<std::size_t> free_slots_;
  std::size_t added_ = 0;
  std::atomic<std::size_t> unfinished_{0};
  BatchCounts counts_;
  std::optional<std::size_t> failed_index_;
  std::vector<Item> errors_;
  std::atomic<bool> has_errors_{false};
  std::optional<Promise<void>> room_;
  std::atomic<bool> halted_{false};
  std::exception_ptr error_;
  bool stopping_ = false;
  bool closed_ = false;
  bool over_ = false;

  OnStop on_own_stop_;
  OnStop on_context_stop_;
};

BatchFeed::BatchFeed(PoolCore* pool, const BatchOptions& options, std::optional<std::size_t> size,
                     bool streaming)
    : state_(std::make_shared<BatchState>(pool, options, streaming)) {
  state_->begin(size);
}

BatchFeed::~BatchFeed() {
  if (!closed_) state_->abandon();
}

NodeRef BatchFeed::start(Node& node) { return state_->start(node); }
void BatchFeed::add(const AnyFuture& item) { state_->add(NodeRef{&item.node()}); }
bool BatchFeed::wait_for_room() { return state_->wait_for_room(); }

Future<void> BatchFeed::close() {
  closed_ = true;
  return state_->close();
}

BatchCounts BatchFeed::finish() {
  const BatchCounts counts = state_->finish(state_->close());
  closed_ = true;
  return counts;
}

std::optional<std::size_t> failed_index(const BatchState& state) { return state.failed_index(); }

}  // namespace taskwell::detail
