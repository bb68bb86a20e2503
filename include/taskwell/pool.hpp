#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <taskwell/batch.hpp>
#include <taskwell/context.hpp>
#include <taskwell/future.hpp>

namespace taskwell {

/// Receives an exception that no one else will see. It may be called from any thread.
using ErrorHandler = std::function<void(const std::exception_ptr&)>;

/// At most `count` starts in any stretch of time as long as `period`.
struct PoolRate {
  std::size_t count = 1;
  Duration period = std::chrono::seconds{1};

  bool operator==(const PoolRate&) const = default;
};

struct PoolOptions {
  /// The most tasks that run at once, those of the pools inside this one included.
  std::size_t limit = 1;
  /// The most tasks that have been submitted to this pool and have not started. Continuations are exempt.
  std::optional<std::size_t> capacity{};
  /// Covers the pools inside this one too.
  std::optional<PoolRate> rate{};
  /// Closes the pool, with `Closing::drain`, this long after it was declared.
  std::optional<Duration> ttl{};
  /// For unobserved exceptions. Without one, the nearest ancestor's is used, and then the runtime's.
  ErrorHandler on_error{};
};

struct PoolStats {
  std::string name{};
  std::size_t limit = 0;
  /// Includes the pools inside this one; the other counts do not.
  std::size_t running = 0;
  std::size_t queued = 0;
  bool paused = false;
  /// Takes no new work.
  bool closed = false;
  std::size_t delayed = 0;
  std::uint64_t succeeded = 0;
  std::uint64_t failed = 0;
  std::uint64_t cancelled = 0;
};

enum class Closing {
  /// Finishes the work that was accepted.
  drain,
  /// Cancels what has not started, and asks the rest to stop.
  cancel,
};

/// What `after` returns: a task submitted here runs once all the prerequisites have succeeded, and
/// ends like the first that does not.
template <class Futures>
class After {
 public:
  After(detail::PoolCore& pool, Futures prerequisites) : pool_(&pool), futures_(std::move(prerequisites)) {}

  /// `body` takes nothing, or a `Context&`.
  template <class F>
  auto submit(F&& body, const TaskOptions& options = {}) const {
    const auto sources = nodes();
    return detail::handle_for<detail::ResultOf<std::decay_t<F>>>(
        detail::submit(detail::make_node(std::forward<F>(body), sources.size()), *pool_,
                       detail::unless_plain(options), sources));
  }

 private:
  [[nodiscard]] auto nodes() const {
    if constexpr (std::is_same_v<Futures, std::vector<AnyFuture>>) {
      return detail::nodes_of(futures_);
    } else {
      return std::apply(
          [](const auto&... each) { return std::array<detail::Node*, sizeof...(each)>{&each.node()...}; },
          futures_);
    }
  }

  detail::PoolRef pool_;
  Futures futures_;
};

/// A named limit on running tasks. The handle is cheap to copy, thread-safe, and may outlive its
/// runtime. A closed pool throws Refused at new work; an empty handle throws InvalidArgument.
class Pool {
 public:
  Pool() = default;
  explicit Pool(detail::PoolRef core) noexcept : core_(std::move(core)) {}

  explicit operator bool() const noexcept { return static_cast<bool>(core_); }
  bool operator==(const Pool& other) const noexcept { return core_.get() == other.core_.get(); }

  /// Runs `body`, which takes nothing or a `Context&`. An exception from it counts as unobserved.
  template <class F>
  void post(F&& body, const TaskOptions& options = {}) const {
    detail::PoolCore& pool = core();
    const TaskOptions* const chosen = detail::unless_plain(options);
    detail::Node& node = detail::make_node(std::forward<F>(body));
    if (chosen == nullptr && !detail::needs_context<std::decay_t<F>>) {
      detail::post(node, pool);
    } else {
      detail::submit(node, pool, chosen);
    }
  }

  /// As `post`, with a Future of the result. If `body` returns a future, the result is that future's.
  template <class F>
  auto submit(F&& body, const TaskOptions& options = {}) const {
    detail::PoolCore& pool = core();
    const TaskOptions* const chosen = detail::unless_plain(options);
    return detail::handle_for<detail::ResultOf<std::decay_t<F>>>(
        detail::submit(detail::make_node(std::forward<F>(body)), pool, chosen));
  }

  /// The result refers to the futures that are lvalues, and holds the others.
  template <class... F>
    requires(std::derived_from<std::remove_cvref_t<F>, AnyFuture> && ...)
  [[nodiscard]] After<std::tuple<F...>> after(F&&... prerequisites) const {
    return {core(), std::tuple<F...>{std::forward<F>(prerequisites)...}};
  }
  template <std::derived_from<AnyFuture> F>
  [[nodiscard]] After<std::vector<AnyFuture>> after(const std::vector<F>& prerequisites) const {
    return {core(), {prerequisites.begin(), prerequisites.end()}};
  }

  /// Submits `f(item)` or `f(context, item)` for a copy of each item, and returns their Batch. Calls
  /// of `f` may overlap. Items are moved out of a container that is an rvalue.
  template <class Range, class F>
  auto map(Range&& items, F f, const BatchOptions& options = {}) const {
    using Result = detail::ResultOf<F, Item<Range>>;
    const auto shared = std::make_shared<F>(std::move(f));
    detail::BatchFeed feed{&core(), options, size_of(items), false};
    std::vector<Future<Result>> futures;
    futures.reserve(size_of(items).value_or(0));
    for (auto&& item : items) {
      futures.emplace_back(feed.start(item_node<Range, F>(shared, std::forward<decltype(item)>(item))));
    }
    return Batch<Result>{feed, std::move(futures)};
  }

  /// As `map`, but blocks, keeps no results, and reads only as far ahead of the workers as twice the
  /// limit plus 1,024 items. Throws what halted the batch, once no item is running.
  template <class Range, class F>
  BatchCounts for_each(Range&& items, F f, const BatchOptions& options = {}) const {
    const auto shared = std::make_shared<F>(std::move(f));
    detail::BatchFeed feed{&core(), options, size_of(items), true};
    for (auto&& item : items) {
      feed.start(item_node<Range, F>(shared, std::forward<decltype(item)>(item)));
      if (!feed.wait_for_room()) break;
    }
    return feed.finish();
  }

  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] std::size_t limit() const;
  [[nodiscard]] PoolStats stats() const;

  /// Tasks that are running above a lowered limit finish undisturbed. Throws InvalidArgument for 0.
  void resize(std::size_t limit) const;
  /// Starts no more tasks, here or in the pools inside, until `resume`. New work is still accepted.
  void pause() const;
  void resume() const;
  /// Closes this pool and those inside it, and resumes them. The future ends when they have finished
  /// and their names are free again. The default pool throws Conflict: shut the runtime down.
  Future<void> close(Closing how = Closing::drain) const;
  /// Replaces `PoolOptions::on_error`.
  void on_error(ErrorHandler handler) const;

 private:
  friend detail::PoolCore& detail::core_of(const Pool& pool);

  /// What a task keeps of an element: a value, where the iterator gives a reference or a proxy.
  template <class Iterator>
  static auto item_type() {
    if constexpr (requires { typename std::iter_value_t<Iterator>; }) {
      return std::type_identity<std::iter_value_t<Iterator>>{};
    } else {
      return std::type_identity<std::decay_t<decltype(*std::declval<Iterator&>())>>{};
    }
  }
  template <class Range>
  using Item = typename decltype(item_type<decltype(std::begin(std::declval<Range&>()))>())::type;

  template <class Range>
  static std::optional<std::size_t> size_of(Range& items) {
    if constexpr (requires { std::size(items); }) {
      return static_cast<std::size_t>(std::size(items));
    } else {
      return std::nullopt;
    }
  }

  template <class Range, class F, class Element>
  static detail::Node& item_node(std::shared_ptr<F> f, Element&& element) {
    // A view that is an rvalue does not own its items; only a container has an allocator.
    constexpr bool owned = requires { typename Range::allocator_type; };
    using Source = std::conditional_t<owned, std::remove_reference_t<Element>&&, Element&&>;
    return detail::make_node(detail::adapt<detail::needs_context<F, Item<Range>>>(
        [f = std::move(f), item = Item<Range>(static_cast<Source>(element))](Context* context) mutable {
          return detail::call(*f, context, std::move(item));
        }));
  }

  [[nodiscard]] detail::PoolCore& core() const { return core_ ? *core_ : detail::core_of(*this); }

  detail::PoolRef core_;
};

}  // namespace taskwell
