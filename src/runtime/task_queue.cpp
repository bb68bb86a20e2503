#include "runtime/task_queue.hpp"

#include <algorithm>
#include <bit>

#include "runtime/node_state.hpp"

namespace taskwell::detail {
namespace {

constexpr std::int64_t sweep_step = 1024;

template <class Visit>
void for_each_bit(std::uint32_t mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<unsigned>(std::countr_zero(mask)));
}

}  // namespace

/// Holds every lock of the queue. Lanes are always locked in the order of their numbers.
class TaskQueue::LockAll {
 public:
  explicit LockAll(TaskQueue& queue) noexcept : queue_(queue) {
    for (Lane& lane : queue_.lanes_) lane.mutex.lock();
    queue_.ranked_mutex_.lock();
  }
  LockAll(const LockAll&) = delete;
  LockAll& operator=(const LockAll&) = delete;
  ~LockAll() {
    queue_.ranked_mutex_.unlock();
    for (Lane& lane : queue_.lanes_) lane.mutex.unlock();
  }

 private:
  TaskQueue& queue_;
};

bool TaskQueue::push_ranked(int priority, Node& node) {
  const std::scoped_lock lock{ranked_mutex_};
  if (sealed()) return false;
  ranked_.push_back({priority, ranked_order_++, &node});
  std::push_heap(ranked_.begin(), ranked_.end());
  ranked_changed();
  return true;
}

Node* TaskQueue::pop_top() noexcept {
  std::pop_heap(ranked_.begin(), ranked_.end());
  Node* const node = ranked_.back().node;
  ranked_.pop_back();
  ranked_changed();
  return node;
}

void TaskQueue::ranked_changed() noexcept {
  ranked_size_.store(ranked_.size(), std::memory_order_relaxed);
  const bool now = !ranked_.empty() && ranked_.front().priority > 0;
  if (now != urgent()) urgent_.store(now, std::memory_order_relaxed);
}

std::size_t TaskQueue::refill(unsigned lane, std::size_t most, unsigned& cursor) {
  use(lane);
  const unsigned first = (cursor + 1) % lane_count;
  Lane& own = lanes_[lane];
  for (auto mask = std::rotr(used_.load() & ~(1U << lane), static_cast<int>(first)); mask != 0;
       mask &= mask - 1) {
    const unsigned index = (first + static_cast<unsigned>(std::countr_zero(mask))) % lane_count;
    Lane& other = lanes_[index];
    if (other.size() == 0) continue;
    const std::scoped_lock lower{lanes_[std::min(lane, index)].mutex};
    const std::scoped_lock upper{lanes_[std::max(lane, index)].mutex};
    const std::size_t count = std::min(most, index < inboxes ? other.size() : (other.size() + 1) / 2);
    if (count == 0) continue;
    own.take_from(other, count);
    cursor = index;
    return count;
  }
  return 0;
}

std::size_t TaskQueue::size_hint() const noexcept {
  std::size_t size = ranked_size_.load(std::memory_order_relaxed);
  for_each_bit(used_.load(), [&](unsigned lane) { size += lanes_[lane].size(); });
  return size;
}

bool TaskQueue::empty() noexcept {
  if (size_hint() != 0) return false;
  // A batch on its way to a lane that was already looked at is missed; its mover answers for it.
  std::size_t size = 0;
  for_each_bit(used_.load(), [&](unsigned lane) {
    const std::scoped_lock lock{lanes_[lane].mutex};
    size += lanes_[lane].size();
  });
  const std::scoped_lock lock{ranked_mutex_};
  return size == 0 && ranked_.empty();
}

std::size_t TaskQueue::live_size() noexcept {
  const LockAll all{*this};
  const auto size = static_cast<std::int64_t>(size_hint());
  return static_cast<std::size_t>(std::clamp<std::int64_t>(size - dead_.load(), 0, size));
}

template <class Take>
std::vector<Node*> TaskQueue::remove_if(Take take) {
  std::vector<Node*> removed;
  const auto collect = [&](Node* node) {
    const bool taken = take(*node);
    if (taken) removed.push_back(node);
    return taken;
  };
  const LockAll all{*this};
  for (Lane& lane : lanes_) lane.remove_if(collect);
  std::erase_if(ranked_, [&](const Ranked& entry) { return collect(entry.node); });
  std::make_heap(ranked_.begin(), ranked_.end());
  ranked_changed();
  return removed;
}

void TaskQueue::entry_died() noexcept {
  const std::int64_t dead = dead_.fetch_add(1, std::memory_order_relaxed) + 1;
  if (dead <= 0 || dead % sweep_step != 0 || static_cast<std::size_t>(dead) * 2 < size_hint()) return;
  const auto swept = remove_if([](const Node& node) { return phase_of(state_of(node)) != bits::queued; });
  dead_.fetch_sub(static_cast<std::int64_t>(swept.size()), std::memory_order_relaxed);
  for (Node* node : swept) release(*node);
}

std::vector<Node*> TaskQueue::seal() {
  sealed_.store(true);
  return remove_if([](const Node&) { return true; });
}

bool TaskQueue::seal_if_empty() noexcept {
  const LockAll all{*this};
  if (size_hint() != 0) return false;
  sealed_.store(true);
  return true;
}

void TaskQueue::shrink() noexcept {
  for_each_bit(used_.load(), [&](unsigned lane) {
    const std::scoped_lock lock{lanes_[lane].mutex};
    lanes_[lane].shrink();
  });
}

}  // namespace taskwell::detail
