#include "http/metrics.hpp"

#include <iterator>

#include <fmt/core.h>

namespace taskwell::http {
namespace {

std::string label(std::string_view name, std::string_view value) {
  std::string text = std::string{name} + "=\"";
  for (const char letter : value) {
    if (letter == '"' || letter == '\\' || letter == '\n') text += '\\';
    text += letter == '\n' ? 'n' : letter;
  }
  return text + '"';
}

class Exposition {
 public:
  /// Begins the metric to which the next samples belong.
  void family(std::string_view name, std::string_view type, std::string_view help) {
    name_ = name;
    text_ += fmt::format("# HELP taskwell_{0} {1}\n# TYPE taskwell_{0} {2}\n", name, help, type);
  }

  template <class Number>
  void sample(Number value, const std::string& labels = {}, std::string_view suffix = {}) {
    text_ +=
        fmt::format("taskwell_{}{}{} {}\n", name_, suffix, labels.empty() ? "" : "{" + labels + "}", value);
  }

  void histogram(std::string_view name, std::string_view help, const Histogram& values) {
    family(name, "histogram", help);
    std::int64_t count = 0;
    for (std::size_t i = 0; i < values.counts.size(); ++i) {
      count += values.counts[i];
      const bool last = i == Histogram::bounds.size();
      sample(count, label("le", last ? "+Inf" : fmt::format("{}", Histogram::bounds[i])), "_bucket");
    }
    sample(values.sum, {}, "_sum");
    sample(count, {}, "_count");
  }

  [[nodiscard]] std::string take() { return std::move(text_); }

 private:
  std::string text_;
  std::string_view name_;
};

void add_kinds(Exposition& out, const std::vector<KindInfo>& kinds) {
  const auto labels = [](const KindInfo& kind, JobState state) {
    return label("kind", kind.name) + "," + label("state", to_string(state));
  };
  out.family("jobs", "gauge", "Jobs in the store.");
  for (const KindInfo& kind : kinds) {
    for (const JobState state : job_states) out.sample(kind.counts[state], labels(kind, state));
  }
  out.family("jobs_finished_total", "counter", "Jobs that have ended, on all nodes.");
  for (const KindInfo& kind : kinds) {
    out.sample(kind.totals.succeeded, labels(kind, JobState::succeeded));
    out.sample(kind.totals.failed, labels(kind, JobState::failed));
    out.sample(kind.totals.cancelled, labels(kind, JobState::cancelled));
  }
}

void add_pools(Exposition& out, const std::vector<PoolInfo>& pools) {
  const auto gauge = [&](std::string_view name, std::string_view help, auto member) {
    out.family(name, "gauge", help);
    for (const PoolInfo& pool : pools) out.sample(std::int64_t{pool.*member}, label("pool", pool.name));
  };
  gauge("pool_running", "Running jobs, on all nodes.", &PoolInfo::running);
  gauge("pool_queued", "Queued jobs.", &PoolInfo::queued);
  gauge("pool_limit", "The limit on each node.", &PoolInfo::limit);
  gauge("pool_paused", "1 while the pool is paused.", &PoolInfo::paused);
}

}  // namespace

std::string to_prometheus(const Measurements& measured) {
  Exposition out;
  out.family("healthy", "gauge", "1 while this node's store and loops work.");
  out.sample(measured.healthy ? 1 : 0);
  out.family("nodes", "gauge", "Live nodes.");
  out.sample(measured.nodes.size());
  add_kinds(out, measured.kinds);
  add_pools(out, measured.pools);
  out.histogram("queue_wait_seconds", "Time from queued to started, on this node.", measured.node.queue_wait);
  out.histogram("run_seconds", "Time that attempts ran, on this node.", measured.node.run_time);
  out.histogram("trigger_lateness_seconds", "Time from planned to fired, on this node.",
                measured.node.trigger_lateness);
  return out.take();
}

}  // namespace taskwell::http
