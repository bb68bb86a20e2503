#pragma once

// How a node moves from waiting to its end. None of these may be called with a lock held, since they
// run closures' destructors and listeners.

#include <atomic>
#include <cstdint>
#include <exception>

#include <taskwell/detail/node.hpp>
#include <taskwell/progress.hpp>
#include <taskwell/task_options.hpp>

namespace taskwell::detail {

/// Sends a node whose prerequisites are met to the timers or its queue, or runs it if it is immediate.
/// The caller has it locked or unshared, in `state`, and gives up its travelling reference.
void make_ready(Node& node, std::uint32_t state) noexcept;

/// As `make_ready`, with a delay that is not kept in the node.
void begin_delay(Node& node, std::uint32_t state, Duration delay) noexcept;

/// As `make_ready` for a node that leaves the timers. Returns false if it had been cancelled.
bool end_delay(Node& node) noexcept;

/// Tells the owner of `edge` that `source` has ended.
void fire(Edge& edge, Node& source) noexcept;

/// Disposes of an edge that was taken off a list because its owner had ended.
void drop_edge(Edge& edge) noexcept;

/// Runs the body of a node that the caller has claimed. Returns the bits to give to `settle`.
[[nodiscard]] std::uint32_t execute(Node& node) noexcept;

/// Publishes the end of a claimed node, and tells its successors.
void settle(Node& node, std::uint32_t outcome) noexcept;

/// Puts `error`, if any, in the empty payload. Returns `phase` with the bit that says so.
[[nodiscard]] std::uint32_t store_error(Node& node, std::uint32_t phase,
                                        const std::exception_ptr& error) noexcept;

/// Ends a node that has not started. Returns false if it has.
bool abort(Node& node, std::uint32_t phase = bits::cancelled, const std::exception_ptr& error = {}) noexcept;

/// As `submit`, but if `halted` is set the node is cancelled without ever starting. If it is set during a
/// wait for room (see `PoolCore::admit`), the node is queued above the capacity, for the caller to cancel.
[[nodiscard]] NodeRef submit_unless(const std::atomic<bool>& halted, Node& node, PoolCore& pool,
                                    const TaskOptions* options);

/// Cancels and releases an entry that a sealed queue has handed over or refused.
void discard_entry(Node& node) noexcept;

/// Ends a node as a stop for `cause` does, or asks its body to stop.
bool request_stop(Node& node, StopCause cause) noexcept;

/// The error of an ended node, which now counts as observed. Null for a plain cancellation.
[[nodiscard]] std::exception_ptr observe_error(Node& node) noexcept;

/// Makes the notifications that this thread has put off; it must before it blocks.
void notify_deferred() noexcept;

[[nodiscard]] TaskState task_state(std::uint32_t state) noexcept;
[[nodiscard]] Progress progress_of(Node& node);

}  // namespace taskwell::detail
