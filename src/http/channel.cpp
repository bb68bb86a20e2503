#include "http/channel.hpp"

#include <algorithm>
#include <set>

#include "http/views.hpp"

namespace taskwell::http {
namespace {

/// Jobs that have left the feed unfinished are followed to their end, up to this many besides the running.
constexpr std::size_t max_stragglers = 200;

}  // namespace

Frame Mailbox::next(Duration wait) {
  std::unique_lock lock{mutex_};
  if (wait > Duration::zero()) ready_.wait_for(lock, wait, [this] { return frame_ || ended_; });
  return std::exchange(frame_, nullptr);
}

bool Mailbox::ended() const {
  const std::lock_guard lock{mutex_};
  return ended_;
}

void Mailbox::on_ready(std::function<void()> listener) {
  const std::lock_guard lock{mutex_};
  listener_ = std::move(listener);
}

bool Mailbox::put(const Frame& frame, bool replace) {
  const std::lock_guard lock{mutex_};
  if (frame_ && !replace) return false;
  if (!std::exchange(frame_, frame) && listener_) listener_();
  ready_.notify_all();
  return true;
}

void Mailbox::end() {
  const std::lock_guard lock{mutex_};
  ended_ = true;
  if (listener_) listener_();
  ready_.notify_all();
}

std::vector<JobId> Channel::followed() const {
  std::vector<JobId> ids = topic_.watched;
  for (const auto& [id, json] : jobs_) ids.push_back(id);
  return ids;
}

std::size_t Channel::publish(const Reading& reading) {
  const bool sees_all = topic_.owner.empty();
  std::set<JobId> wanted{topic_.watched.begin(), topic_.watched.end()};
  if (topic_.feed) {
    const std::vector<JobId>& feed = reading.feeds.at(topic_.owner);
    wanted.insert(feed.begin(), feed.end());
  }
  for (const JobId id : wanted) jobs_.try_emplace(id);

  std::vector<Frame> changed;
  std::vector<JobId> gone;
  std::size_t stragglers = 0;
  for (auto entry = jobs_.begin(); entry != jobs_.end();) {
    auto& [id, sent] = *entry;
    const auto found = reading.rows.find(id);
    bool keep = false;
    if (found != reading.rows.end() && (sees_all || found->second.owner == topic_.owner)) {
      const Reading::Row& row = found->second;
      const Frame& json = sees_all ? row.json : row.owners_json;
      if (!sent || *sent != *json) changed.push_back(sent = json);
      keep = wanted.contains(id) || row.state == JobState::running ||
             (!has_ended(row.state) && ++stragglers <= max_stragglers);
    } else if (sent) {
      gone.push_back(id);
    }
    entry = keep ? std::next(entry) : jobs_.erase(entry);
  }

  const bool news = !changed.empty() || !gone.empty() || (topic_.hears_all() && mark_ != reading.mark);
  mark_ = reading.mark;
  if (sees_all) stats_ = reading.stats;
  now_ = reading.now;
  snapshot_ = nullptr;
  if (!news) return 0;
  const Frame update = event("update", changed, gone);
  for (const auto& client : clients_) {
    const std::shared_ptr<Mailbox> mailbox = client.lock();
    if (mailbox && !mailbox->put(update, false)) mailbox->put(snapshot(), true);
  }
  return update->size();
}

void Channel::ping() {
  const auto frame = std::make_shared<const std::string>("event: ping\ndata: {}\n\n");
  for (const auto& client : clients_) {
    if (const auto mailbox = client.lock()) mailbox->put(frame, false);
  }
}

std::shared_ptr<EventStream> Channel::join() {
  auto mailbox = std::make_shared<Mailbox>();
  mailbox->put(snapshot(), true);
  clients_.push_back(mailbox);
  return mailbox;
}

std::size_t Channel::count_clients() {
  std::erase_if(clients_, [](const auto& client) { return client.expired(); });
  return clients_.size();
}

void Channel::end() {
  for (const auto& client : clients_) {
    if (const auto mailbox = client.lock()) mailbox->end();
  }
}

Frame Channel::event(std::string_view name, const std::vector<Frame>& jobs,
                     const std::vector<JobId>& gone) const {
  std::vector<Raw> rows;
  rows.reserve(jobs.size());
  for (const Frame& job : jobs) rows.push_back({*job});
  const std::string data = json_object(
      [&](JsonWriter& out) { out("now", now_)("stats", Raw{stats_})("jobs", rows)("gone", gone); });
  return std::make_shared<const std::string>("event: " + std::string{name} + "\ndata: " + data + "\n\n");
}

const Frame& Channel::snapshot() {
  if (snapshot_) return snapshot_;
  std::vector<Frame> jobs;
  jobs.reserve(jobs_.size());
  for (const auto& [id, json] : jobs_) jobs.push_back(json);
  std::vector<JobId> gone = topic_.watched;
  std::erase_if(gone, [this](JobId id) { return jobs_.contains(id); });
  return snapshot_ = event("snapshot", jobs, gone);
}

}  // namespace taskwell::http
