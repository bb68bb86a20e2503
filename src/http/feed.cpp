#include "http/feed.hpp"

#include <algorithm>
#include <ctime>

#include <taskwell/scheduler.hpp>

#include "http/responses.hpp"

namespace taskwell::http {
namespace {

using namespace std::chrono_literals;

constexpr Duration tick = 100ms;
/// A change hint can be lost, so each topic is read this often without one.
constexpr Duration poll = 1s;
constexpr Duration ping_after = 5s;
constexpr int newest_jobs = 50;
constexpr int running_jobs = 200;
constexpr std::size_t streams_per_user = 32;

/// The pause that holds a topic to 20 MB a second, where a write costs as much as 8 kB more. A crowd of
/// clients then gets fewer updates, and the jobs keep the processor.
Duration rest_after(std::size_t bytes, std::size_t clients) {
  return std::min<Duration>(2s, 50ns * static_cast<std::int64_t>(clients * (bytes + 8000)));
}

Duration processor_time() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return std::chrono::seconds{used.tv_sec} + std::chrono::nanoseconds{used.tv_nsec};
}

/// What one reading must cover.
struct Demand {
  bool stats = false;
  std::vector<std::string> feeds;
  std::vector<JobId> ids;

  void add(const Channel& channel) {
    stats = stats || channel.topic().owner.empty();
    if (channel.topic().feed) feeds.push_back(channel.topic().owner);
    const std::vector<JobId> followed = channel.followed();
    ids.insert(ids.end(), followed.begin(), followed.end());
  }
};

Reading read_store(const Scheduler& jobs, Demand demand, ChangeMark* mark = nullptr) {
  Reading reading{.now = jobs.runtime().clock()->now()};
  const auto keep = [&](JobSummary& job) {
    const auto frame = [&] { return std::make_shared<const std::string>(to_json(job)); };
    Reading::Row& row = reading.rows[job.id] = {job.state, job.owner, frame(), nullptr};
    row.owners_json = !job.owner.empty() && hide_other_jobs(job) ? frame() : row.json;
  };
  if (demand.stats) {
    const std::vector<KindInfo> kinds = jobs.kinds();
    reading.stats = json_of(sum_of(kinds));
    if (mark != nullptr) reading.mark = mark->read(jobs, kinds);
  }
  for (const std::string& owner : demand.feeds) {
    const auto [feed, fresh] = reading.feeds.try_emplace(owner);
    if (!fresh) continue;
    for (const JobFilter& filter :
         {JobFilter{.state = JobState::running, .owner = owner, .limit = running_jobs},
          JobFilter{.owner = owner, .limit = newest_jobs}}) {
      for (JobSummary& job : jobs.list(filter).jobs) {
        feed->second.push_back(job.id);
        keep(job);
      }
    }
  }
  std::vector<JobId>& ids = demand.ids;
  std::erase_if(ids, [&](JobId id) { return reading.rows.contains(id); });
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  if (!ids.empty()) {
    for (JobSummary& job : jobs.summaries(ids)) keep(job);
  }
  return reading;
}

}  // namespace

Feed::Feed(Scheduler& jobs, std::size_t max_streams) : jobs_(jobs), max_streams_(max_streams) {
  changes_ = jobs.on_change([this] {
    const std::lock_guard lock{mutex_};
    ++version_;
    if (!entries_.empty() && !resting_) wake_.notify_one();
  });
  thread_ = std::thread{[this] { run(); }};
}

Feed::~Feed() {
  close();
  thread_.join();
}

void Feed::close() {
  const std::lock_guard lock{mutex_};
  closed_ = true;
  for (auto& [topic, entry] : entries_) entry.channel.end();
  wake_.notify_one();
}

History Feed::history() const {
  const std::lock_guard lock{mutex_};
  return history_;
}

void Feed::check_room(const Topic& topic) {
  if (closed_) throw Problem{503, "the server is shutting down"};
  std::size_t all = 0;
  std::size_t own = 0;
  for (auto& [other, entry] : entries_) {
    const std::size_t clients = entry.channel.count_clients();
    all += clients;
    if (!topic.owner.empty() && other.owner == topic.owner) own += clients;
  }
  if (own >= streams_per_user)
    throw Problem{429, "you already have " + std::to_string(own) + " streams open"};
  if (all >= max_streams_)
    throw Problem{503, "the limit of " + std::to_string(all) + " open streams is reached"};
}

std::shared_ptr<EventStream> Feed::subscribe(const Topic& topic) {
  std::unique_lock lock{mutex_};
  check_room(topic);
  if (const auto found = entries_.find(topic); found != entries_.end()) return found->second.channel.join();

  Entry entry{.channel = Channel{topic},
              .version = version_,
              .read_at = SteadyTime::clock::now(),
              .sent_at = SteadyTime::clock::now()};
  lock.unlock();
  Demand demand;
  demand.add(entry.channel);
  entry.channel.publish(read_store(jobs_, std::move(demand)));
  lock.lock();
  check_room(topic);
  wake_.notify_one();
  return entries_.try_emplace(topic, std::move(entry)).first->second.channel.join();
}

void Feed::run() {
  std::unique_lock lock{mutex_};
  SteadyTime next_history = SteadyTime::clock::now();
  while (!closed_) {
    const SteadyTime started = SteadyTime::clock::now();
    const std::uint64_t version = version_;
    const Duration used = processor_time();
    Duration rest{};
    try {
      if (started >= next_history) {
        next_history = started + History::step;
        record_history(lock);
      }
      // However many topics there are, reading takes at most a quarter of the time and 6% of a core.
      const Duration least = serve_channels(lock) ? tick : Duration::zero();
      rest = std::max<Duration>(4 * (SteadyTime::clock::now() - started), 16 * (processor_time() - used));
      rest = std::clamp<Duration>(rest, least, 2s);
    } catch (const std::exception& error) {
      if (!lock) lock.lock();
      jobs_.runtime().log(LogLevel::debug,
                          std::string{"the event stream cannot read the store: "} + error.what());
      rest = poll;
    }
    resting_ = true;
    wake_.wait_until(lock, started + rest, [this] { return closed_; });
    resting_ = false;
    if (entries_.empty()) {
      wake_.wait_until(lock, next_history, [this] { return closed_ || !entries_.empty(); });
    } else {
      wake_.wait_until(lock, started + tick, [&] { return closed_ || version_ != version; });
    }
  }
}

bool Feed::serve_channels(std::unique_lock<std::mutex>& lock) {
  for (auto& [topic, entry] : entries_) entry.clients = entry.channel.count_clients();
  std::erase_if(entries_, [](const auto& entry) { return entry.second.clients == 0; });
  // An empty owner sorts first.
  if (!entries_.empty() && entries_.begin()->first.owner.empty() && tasks_changed(lock)) {
    ++version_;
    mark_.move();
  }

  const SteadyTime now = SteadyTime::clock::now();
  const std::uint64_t version = version_;
  std::vector<Entry*> due;
  Demand demand;
  for (auto& [topic, entry] : entries_) {
    if (now >= entry.rests_until && (entry.version != version || now - entry.read_at >= poll)) {
      due.push_back(&entry);
      demand.add(entry.channel);
    }
  }
  if (due.empty()) return false;
  lock.unlock();
  const Reading reading = read_store(jobs_, std::move(demand), &mark_);
  lock.lock();
  for (Entry* entry : due) {
    entry->read_at = now;
    entry->version = version;
    if (const std::size_t bytes = entry->channel.publish(reading)) {
      entry->sent_at = now;
      entry->rests_until = now + rest_after(bytes, entry->clients);
    } else if (now - entry->sent_at >= ping_after - poll) {
      entry->sent_at = now;
      entry->channel.ping();
    }
  }
  return true;
}

void Feed::record_history(std::unique_lock<std::mutex>& lock) {
  if (const std::uint64_t version = version_; version != stats_version_) {
    lock.unlock();
    stats_ = sum_of(jobs_.kinds());
    stats_version_ = version;
    lock.lock();
  }
  history_.add(jobs_.runtime().clock()->now(), SteadyTime::clock::now(), stats_);
}

/// Tasks in memory are not in the store, so nothing announces their changes.
bool Feed::tasks_changed(std::unique_lock<std::mutex>& lock) {
  lock.unlock();
  std::string shown;
  for (const TaskInfo& task : jobs_.runtime().tasks()) {
    shown += std::to_string(task.id) + to_string(task.state).front() + std::to_string(task.progress.done);
    shown += (task.progress.stalled || task.progress.unresponsive ? "!" : " ") + task.progress.last_item;
  }
  const std::size_t hash = shown.empty() ? 0 : std::hash<std::string>{}(shown);
  lock.lock();
  return std::exchange(tasks_hash_, hash) != hash;
}

}  // namespace taskwell::http
