#include "store/postgres/herald.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>

#include "store/postgres/sweep.hpp"

namespace taskwell::store::postgres {
namespace {

using namespace std::chrono_literals;

constexpr Duration reply_timeout = 2s;
constexpr Duration retry_pause = 500ms;
constexpr Duration sweep_period = 3s;

Duration least_gap(Hint hint) { return hint == Hint::work ? 5ms : 25ms; }
}  // namespace

Herald::Herald(const Site& site) : site_(site) {
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, bell_.data()) != 0)
    throw Unavailable{"cannot open the store: this process has too many open files"};
}

Herald::~Herald() {
  ending_ = true;
  if (thread_.joinable()) {
    wake();
    thread_.join();
  }
  for (const int end : bell_) ::close(end);
}

void Herald::wake() {
  std::call_once(started_, [this] { thread_ = std::thread{[this] { run(); }}; });
  ::send(bell_[1], "!", 1, 0);
}

void Herald::announce(Hint hint) {
  for (Hint before = unsent_; before < hint;) {
    if (unsent_.compare_exchange_weak(before, hint)) return wake();
  }
}

Subscription Herald::watch(std::function<void(Hint)> listener) {
  const auto set = [this](std::function<void(Hint)> next) {
    const std::scoped_lock lock{listener_mutex_};
    listener_ = std::move(next);
    watched_ = listener_ != nullptr;
  };
  set(std::move(listener));
  wake();
  return Subscription{[set] { set(nullptr); }};
}

void Herald::tell(Hint hint) {
  const std::scoped_lock lock{listener_mutex_};
  if (listener_ && hint != Hint::none) listener_(hint);
}

void Herald::hear() {
  if (!wire_->alive()) throw Unavailable{"the connection has ended"};
  Hint heard = Hint::none;
  while (PGnotify* const notice = PQnotifies(wire_->get())) {
    if (notice->be_pid != PQbackendPID(wire_->get()))
      heard = std::max(heard, notice->relname == site_.channel(Hint::work) ? Hint::work : Hint::changed);
    PQfreemem(notice);
  }
  tell(heard);
}

SteadyTime Herald::work() {
  if (!wire_) {
    wire_.emplace(site_, dialer_, reply_timeout);
    wire_->abandon = &ending_;
    listening_ = false;
  }
  wire_->timeout = reply_timeout;
  // Through a pooler, LISTEN would stay behind on a session that others use.
  if (watched_ && wire_->direct() && !std::exchange(listening_, true)) {
    for (const Hint hint : {Hint::changed, Hint::work}) wire_->send_plain("LISTEN " + site_.channel(hint));
    wire_->wait();
    tell(Hint::work);
  }
  if (unsent_ != Hint::none && (ending_ || SteadyTime::clock::now() >= sent_at_ + least_gap(unsent_))) {
    sent_at_ = SteadyTime::clock::now();
    wire_->send("SELECT pg_notify($1, '')", {site_.channel(unsent_.exchange(Hint::none))});
    wire_->wait();
  }
  if (const SteadyTime start = SteadyTime::clock::now(); start >= sweep_at_) {
    sweep_at_ = start + sweep_period;
    if (watched_ && !ending_) sweep(*wire_, site_);
    // However slow it is, it takes a small share of the time.
    sweep_at_ = std::max(sweep_at_, start + 20 * (SteadyTime::clock::now() - start));
  }
  hear();
  const Hint unsent = unsent_;
  return unsent == Hint::none ? sweep_at_ : std::min(sweep_at_, sent_at_ + least_gap(unsent));
}

void Herald::run() {
  sweep_at_ = SteadyTime::clock::now() + sweep_period;
  while (!ending_ || unsent_ != Hint::none) {
    SteadyTime next;
    try {
      next = work();
    } catch (const Refusal&) {
      next = SteadyTime::clock::now() + retry_pause;
    } catch (const Unavailable&) {
      wire_.reset();
      next = SteadyTime::clock::now() + retry_pause;
    }
    if (ending_ && (!wire_ || unsent_ == Hint::none)) return;
    std::array<pollfd, 2> sources{{{bell_[0], POLLIN, 0}, {wire_ ? PQsocket(wire_->get()) : -1, POLLIN, 0}}};
    const auto pause = std::chrono::ceil<std::chrono::milliseconds>(next - SteadyTime::clock::now());
    ::poll(sources.data(), sources.size(), static_cast<int>(std::max<std::int64_t>(pause.count(), 0)));
    std::array<char, 64> rings{};
    if (sources[0].revents != 0) ::recv(bell_[0], rings.data(), rings.size(), 0);
  }
}

}  // namespace taskwell::store::postgres
