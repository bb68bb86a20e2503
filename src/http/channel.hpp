#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <taskwell/http/message.hpp>
#include <taskwell/records/job_info.hpp>

namespace taskwell::http {

/// One event's bytes, shared by all who get it.
using Frame = std::shared_ptr<const std::string>;

/// What a client follows.
struct Topic {
  /// Whose jobs it may see; empty for everyone's.
  std::string owner{};
  /// It wants the newest and the running jobs.
  bool feed = true;
  /// Sorted.
  std::vector<JobId> watched{};

  /// An operator who did not ask for particular jobs alone hears of every change.
  [[nodiscard]] bool hears_all() const { return owner.empty() && (feed || watched.empty()); }

  friend auto operator<=>(const Topic&, const Topic&) = default;
};

/// One reading of the store, for any number of topics.
struct Reading {
  struct Row {
    JobState state;
    std::string owner;
    Frame json;
    /// As an end user may see it.
    Frame owners_json;
  };

  Instant now{};
  /// JSON.
  std::string stats{};
  /// See ChangeMark; 0 when it was not read.
  std::uint64_t mark = 0;
  std::map<JobId, Row> rows{};
  /// By a topic's owner, the jobs of the feed.
  std::map<std::string, std::vector<JobId>> feeds{};
};

/// A client's end of a channel.
class Mailbox final : public EventStream {
 public:
  Frame next(Duration wait) override;
  [[nodiscard]] bool ended() const override;
  void on_ready(std::function<void()> listener) override;

  /// False, with nothing changed, when the last frame has not been taken and `replace` is not set.
  bool put(const Frame& frame, bool replace);
  void end();

 private:
  mutable std::mutex mutex_;
  std::condition_variable ready_;
  std::function<void()> listener_;
  Frame frame_;
  bool ended_ = false;
};

/// The clients of one topic, and what they have been told. Each event is built once for all of them.
/// Not thread-safe.
class Channel {
 public:
  explicit Channel(Topic topic) : topic_(std::move(topic)) {}

  [[nodiscard]] const Topic& topic() const { return topic_; }
  /// The jobs that the next reading must look up, besides those of the feed.
  [[nodiscard]] std::vector<JobId> followed() const;

  /// Sends what differs from the last reading. Gives the bytes sent to each client.
  std::size_t publish(const Reading& reading);
  void ping();

  /// A new client, with a snapshot waiting.
  [[nodiscard]] std::shared_ptr<EventStream> join();
  /// Forgets the clients that have left, and counts the others.
  std::size_t count_clients();
  void end();

 private:
  [[nodiscard]] Frame event(std::string_view name, const std::vector<Frame>& jobs,
                            const std::vector<JobId>& gone) const;
  [[nodiscard]] const Frame& snapshot();

  Topic topic_;
  std::vector<std::weak_ptr<Mailbox>> clients_;
  /// Newest first.
  std::map<JobId, Frame, std::greater<>> jobs_;
  std::string stats_;
  std::uint64_t mark_ = 0;
  Instant now_{};
  /// Made when it is first needed.
  Frame snapshot_;
};

}  // namespace taskwell::http
