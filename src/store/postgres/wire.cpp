#include "store/postgres/wire.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <limits>
#include <thread>

#include <taskwell/text.hpp>

#include "store/postgres/spelling.hpp"

namespace taskwell::store::postgres {
namespace {

using namespace std::chrono_literals;
using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

constexpr int binary = 1;
/// Far more than a server needs to store them.
constexpr Duration time_for_a_row = 50us;
constexpr Duration time_for_a_byte = 200ns;
/// Waking a sleeping thread can take as long as a nearby server needs to answer.
constexpr Duration quick_reply = 400us;
constexpr std::size_t large_message = std::size_t{1} << 20U;

std::string first_line(std::string_view text) { return printable(text.substr(0, text.find('\n'))); }

/// Only the primary message: the details may quote a job's arguments.
Refusal refusal_of(const PGresult* result) {
  const char* const message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  const char* const state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  return {"PostgreSQL: " + first_line(message == nullptr ? PQresultErrorMessage(result) : message),
          state == nullptr ? "" : state};
}

}  // namespace

std::string setting_of(Duration span) {
  return std::to_string(std::clamp<std::int64_t>(span / 1ms, 1, std::numeric_limits<int>::max()));
}

Wire::Wire(const Site& site, Dialer& dialer, Duration limit)
    : timeout(limit), site_(site), owned_(dialer.dial(site, limit)), connection_(owned_.get()) {
  if (PQstatus(connection_) != CONNECTION_OK)
    throw Unavailable{"cannot connect to PostgreSQL: " + first_line(PQerrorMessage(connection_))};
  PQsetNoticeProcessor(connection_, [](void*, const char*) {}, nullptr);
  take_over();
  // A pooler makes up the process id that it gives its clients.
  send("SELECT pg_backend_pid()", {},
       [this](Row& row) { direct_ = row.next() == PQbackendPID(connection_); });
  wait();
}

Wire::Wire(const Site& site, PGconn* borrowed)
    : timeout(site.options.timeout),
      site_(site),
      connection_(borrowed),
      was_nonblocking_(PQisnonblocking(borrowed)) {
  take_over();
}

Wire::~Wire() {
  if (owned_) return;
  PQexitPipelineMode(connection_);
  PQsetnonblocking(connection_, was_nonblocking_);
}

void Wire::take_over() {
  if (PQsetnonblocking(connection_, 1) != 0 || PQenterPipelineMode(connection_) != 1)
    fail(PQerrorMessage(connection_));
}

void Wire::fail(const std::string& cause) {
  const std::string message = "lost the connection to PostgreSQL: " + first_line(cause);
  broken_ = true;
  pending_.clear();
  // The server then ends the transaction, and the owner of a borrowed connection finds it closed.
  ::shutdown(PQsocket(connection_), SHUT_RDWR);
  throw Unavailable{message};
}

void Wire::queued(int accepted, Pending pending) {
  if (accepted != 1 || broken_) fail(PQerrorMessage(connection_));
  pending_.push_back(std::move(pending));
}

void Wire::send(const char* sql, std::span<const Value> params, const Rows* rows, const RowHandler& on_row) {
  const bool one_row = rows != nullptr && rows->size() == 1;
  const auto [entry, is_new] = statements_.try_emplace({sql, one_row});
  Statement& statement = entry->second;
  if (is_new)
    statement = {spell(force_lookups(sql), site_, params.size(), one_row),
                 std::to_string(statements_.size())};
  const Parameters& given = parameters_;
  for (std::size_t first = 0;;) {
    const std::size_t end = parameters_.assign(params, rows, first);
    const bool last = rows == nullptr || end == rows->size();
    traffic += end - first;
    allowance_ += time_for_a_row * (end - first) + time_for_a_byte * given.bytes();
    if (direct_ && !std::exchange(statement.prepared, true)) {
      queued(PQsendPrepare(connection_, statement.name.c_str(), statement.text.c_str(), given.count(),
                           given.types.data()),
             {.prepares = &statement});
    }
    queued(direct_
               ? PQsendQueryPrepared(connection_, statement.name.c_str(), given.count(), given.values.data(),
                                     given.lengths.data(), given.formats.data(), binary)
               : PQsendQueryParams(connection_, statement.text.c_str(), given.count(), given.types.data(),
                                   given.values.data(), given.lengths.data(), given.formats.data(), binary),
           {on_row});
    if (given.bytes() > large_message) {
      parameters_ = {};
      while (PQflush(connection_) == 1) pump();
    }
    if (last) return;
    first = end;
  }
}

void Wire::send_plain(const std::string& sql) {
  queued(PQsendQueryParams(connection_, sql.c_str(), 0, nullptr, nullptr, nullptr, nullptr, binary), {});
}

void Wire::pump() {
  const int unsent = PQflush(connection_);
  if (unsent < 0) fail(PQerrorMessage(connection_));
  pollfd socket{PQsocket(connection_), static_cast<short>(unsent == 1 ? POLLIN | POLLOUT : POLLIN), 0};
  const SteadyTime start = std::chrono::steady_clock::now();
  const SteadyTime deadline = later(later(start, timeout), allowance_);
  // A flush may have read the very reply that is awaited.
  if (unsent == 0 && PQisBusy(connection_) == 0) return;
  const SteadyTime awake_until = quick_replies_ > 0 && allowance_ < 1ms ? start + quick_reply : start;
  while (std::chrono::steady_clock::now() < awake_until && ::poll(&socket, 1, 0) == 0)
    std::this_thread::yield();
  while (socket.revents == 0) {
    const Duration left = std::clamp<Duration>(deadline - std::chrono::steady_clock::now(), 0ms, 100ms);
    if (::poll(&socket, 1, static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(left).count())) > 0)
      break;
    if (left == 0ms || (abandon != nullptr && *abandon))
      fail("no answer within " + format_duration(std::chrono::ceil<std::chrono::milliseconds>(timeout)));
  }
  quick_replies_ =
      std::clamp(quick_replies_ + (std::chrono::steady_clock::now() - start < quick_reply ? 1 : -1), 0, 4);
  if (PQconsumeInput(connection_) != 1) fail(PQerrorMessage(connection_));
}

void Wire::wait() {
  if (broken_) fail("it failed earlier");
  if (pending_.empty()) return;
  if (PQpipelineSync(connection_) != 1) fail(PQerrorMessage(connection_));
  std::exception_ptr error;
  while (true) {
    while (PQisBusy(connection_) == 1) pump();
    const Result result{PQgetResult(connection_), PQclear};
    const ExecStatusType status = PQresultStatus(result.get());
    if (status == PGRES_PIPELINE_SYNC) break;
    if (PQstatus(connection_) != CONNECTION_OK) fail(PQerrorMessage(connection_));
    if (!result) continue;
    if (status == PGRES_FATAL_ERROR && !error) error = std::make_exception_ptr(refusal_of(result.get()));
    if (pending_.empty()) fail(error ? message_of(error) : "an answer to nothing");
    const Pending pending = std::move(pending_.front());
    pending_.pop_front();
    if (pending.prepares != nullptr) pending.prepares->prepared = status == PGRES_COMMAND_OK;
    if (error || !pending.on_row) continue;
    traffic += static_cast<std::size_t>(PQntuples(result.get()));
    try {
      read_rows(result.get(), pending.on_row);
    } catch (...) {
      error = std::current_exception();
    }
  }
  allowance_ = {};
  if (error) std::rethrow_exception(error);
}

void Wire::discard() {
  for (Pending& pending : pending_) pending.on_row = nullptr;
  try {
    wait();
  } catch (const Refusal&) {
    return;
  }
}

bool Wire::owes_rows() const {
  return std::any_of(pending_.begin(), pending_.end(),
                     [](const Pending& pending) { return pending.on_row != nullptr; });
}

bool Wire::alive() {
  pollfd socket{PQsocket(connection_), POLLIN, 0};
  while (!broken_ && ::poll(&socket, 1, 0) > 0) broken_ = PQconsumeInput(connection_) != 1;
  return !broken_;
}

}  // namespace taskwell::store::postgres
