#include "scheduler/lease.hpp"

#include <algorithm>

#include "scheduler/engine.hpp"

namespace taskwell::node {
namespace {
using namespace std::chrono_literals;
const std::string renewing = "renewing the lease";
}  // namespace

Lease::Lease(detail::Engine& engine) : engine_(engine), waker_(*engine.clock) {}

void Lease::start() {
  std::call_once(started_, [this] {
    thread_ = std::thread{[this] {
      while (!quit_) waker_.sleep_until(tend());
    }};
  });
  if (self_seen_.exchange(engine_.node.id()) != engine_.node.id()) waker_.wake();
}

void Lease::close() {
  quit_ = true;
  waker_.wake();
  if (thread_.joinable()) thread_.join();
}

SteadyTime Lease::tend() {
  const std::scoped_lock lock{mutex_};
  const Duration lease = engine_.options.lease;
  const SteadyTime now = engine_.clock->steady();
  const model::Id self = engine_.node.id();
  if (std::exchange(self_, self) != self) renewed_at_ = next_beat_ = now;
  if (self == 0) return now + std::min<Duration>(lease / 20, 1s);
  if (now >= next_beat_) {
    try {
      beat(self);
      next_beat_ = now + lease / 5;
      engine_.problems.clear(renewing);
    } catch (const Unavailable& error) {
      unbroken_ = false;
      next_beat_ = engine_.clock->steady() + lease / 20;
      engine_.problems.report(renewing, error.what());
      // On one machine, a store that fails this node fails the others too, and none can take its jobs.
      if (!engine_.database->sees_processes() && engine_.clock->steady() - renewed_at_ >= lease / 2) {
        engine_.node.interrupt_all();
      }
    }
  }
  if (!engine_.database->sees_processes() || others_.empty()) return next_beat_;
  std::erase_if(others_, [&](const auto& other) {
    const bool dead = engine_.database->proven_dead(other.first);
    if (dead) engine_.node.found_dead(other.first, std::nullopt);
    return dead;
  });
  return std::min(next_beat_, now + 500ms);
}

void Lease::beat(model::Id self) {
  const Duration lease = engine_.options.lease;
  const SteadyTime began = engine_.clock->steady();
  if (!connection_) connection_ = engine_.database->connect();
  const Duration timeout = engine_.database->sees_processes()
                               ? engine_.options.store_timeout
                               : std::min(lease / 5, engine_.options.store_timeout);
  store::Transaction tx{*connection_, store::Access::lease, timeout};
  const auto nodes = store::beat(tx, self);
  tx.commit();

  const SteadyTime now = engine_.clock->steady();
  // After a gap of its own, this node cannot tell whether the others had a chance.
  if (!std::exchange(unbroken_, true) || now - renewed_at_ > lease * 3 / 5) others_.clear();
  renewed_at_ = began;
  if (!nodes.contains(self)) engine_.node.nudge();
  std::erase_if(others_, [&](const auto& other) { return !nodes.contains(other.first); });
  for (const auto& [node, pulse] : nodes) {
    if (node == self) continue;
    Sighting& seen = others_.try_emplace(node, Sighting{pulse.beats, now}).first->second;
    if (seen.beats != pulse.beats) seen = {pulse.beats, now};
    if (now - seen.since >= pulse.lease) engine_.node.found_dead(node, pulse.beats);
  }
}

}  // namespace taskwell::node
