#include "model/stored_text.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include <taskwell/text.hpp>

namespace taskwell::model {
namespace {

using Json = nlohmann::json;

// Each record lists its members once, for a Writer or a Reader to visit.

template <class Visitor, class T>
  requires std::is_same_v<std::remove_const_t<T>, Backoff>
void members(Visitor& visit, T& backoff) {
  visit("first", backoff.first);
  visit("factor", backoff.factor);
  visit("cap", backoff.cap);
  visit("jitter", backoff.jitter);
}

template <class Visitor, class T>
void option_members(Visitor& visit, T& options) {
  visit("at", options.at);
  visit("delay", options.delay);
  visit("event", options.event);
  visit("flag", options.flag);
  visit("fire_on", options.fire_on);
  visit("unique_key", options.unique_key);
  visit("on_duplicate", options.on_duplicate);
  visit("timeout", options.timeout);
  visit("deadline", options.deadline);
  visit("max_attempts", options.max_attempts);
  visit("backoff", options.backoff);
  visit("concurrency_key", options.concurrency_key);
  visit("concurrency_limit", options.concurrency_limit, 1);
  visit("owner", options.owner);
  visit("triggered_by", options.triggered_by);
}

template <class Visitor, class T>
void spec_members(Visitor& visit, T& spec) {
  option_members(visit, spec.options);
  visit("cause", spec.origin.triggered_by);
  visit("trigger", spec.origin.trigger);
  visit("scheduled_at", spec.origin.scheduled_at);
  visit("source", spec.origin.source);
  visit("cause_event", spec.origin.event);
}

template <class Visitor, class T>
void progress_members(Visitor& visit, T& progress) {
  visit("done", progress.done);
  visit("total", progress.total);
  visit("percent", progress.percent);
  visit("last_item", progress.last_item);
  visit("heartbeat", progress.heartbeat);
  visit("rate", progress.rate);
  visit("remaining", progress.remaining);
  visit("stalled", progress.stalled);
  visit("unresponsive", progress.unresponsive);
}

template <class Visitor, class T>
void trigger_members(Visitor& visit, T& options) {
  visit("on_event", options.on_event);
  visit("on_success", options.on_success);
  visit("on_failure", options.on_failure);
  visit("on_end", options.on_end);
  visit("after_previous", options.after_previous);
  visit("missed", options.missed);
  visit("catch_up", options.catch_up, 10);
  visit("max_lateness", options.max_lateness);
  visit("overlap", options.overlap);
  visit("max_unfinished", options.max_unfinished, 10'000);
  visit("while_declared", options.while_declared);
  visit("name", options.job.name);
  visit("pool", options.job.pool.text);
  visit("priority", options.job.priority);
  visit("after", options.job.after);
  option_members(visit, options.job);
}

/// Leaves out every member that has its usual value.
class Writer {
 public:
  template <class T>
  void operator()(const char* key, const T& value, const T& usual = {}) {
    if (always_ || value != usual) object_[key] = plain(value);
  }
  template <class T>
  void operator()(const char* key, const std::optional<T>& value) {
    if (value) object_[key] = plain(*value);
  }
  void operator()(const char* key, const std::vector<Prerequisite>& after) {
    for (const Prerequisite& one : after) object_[key].push_back({one.job.value(), one.needs});
  }
  [[nodiscard]] std::string text() const { return object_.is_null() ? std::string{} : object_.dump(); }

 private:
  template <class T>
  static Json plain(const T& value) {
    return value;
  }
  static Json plain(Duration value) { return value.count(); }
  static Json plain(Instant value) { return plain(value.time_since_epoch()); }
  static Json plain(JobId value) { return value.value(); }
  static Json plain(const Backoff& value) {
    Writer inner;
    inner.always_ = true;
    members(inner, value);
    return inner.object_;
  }

  Json object_;
  bool always_ = false;
};

class Reader {
 public:
  explicit Reader(Json object) : object_(std::move(object)) {}
  static Reader of(std::string_view text) { return Reader{text.empty() ? Json{} : Json::parse(text)}; }

  template <class T>
  void operator()(const char* key, T& value, const T& /*usual*/ = {}) const {
    if (const auto found = object_.find(key); found != object_.end()) read(*found, value);
  }

 private:
  template <class T>
  static void read(const Json& json, T& value) {
    json.get_to(value);
  }
  template <class T>
  static void read(const Json& json, std::optional<T>& value) {
    read(json, value.emplace());
  }
  static void read(const Json& json, Duration& value) { value = Duration{json.get<std::int64_t>()}; }
  static void read(const Json& json, Instant& value) { value = Instant{Duration{json.get<std::int64_t>()}}; }
  static void read(const Json& json, JobId& value) { value = JobId{json.get<std::int64_t>()}; }
  static void read(const Json& json, Backoff& value) {
    const Reader inner{json};
    members(inner, value);
  }
  static void read(const Json& json, std::vector<Prerequisite>& after) {
    for (const Json& one : json)
      after.emplace_back(JobId{one.at(0).get<std::int64_t>()}, one.at(1).get<Needs>());
  }

  Json object_;
};

}  // namespace

std::string clean_text(std::string_view text, std::size_t bytes) {
  std::string out{first_bytes(text, bytes)};
  if (std::all_of(out.begin(), out.end(), [](unsigned char byte) { return byte > 0 && byte < 0x80; }))
    return out;
  std::replace(out.begin(), out.end(), '\0', '\xff');
  return Json::parse(Json(out).dump(-1, ' ', false, Json::error_handler_t::replace)).get<std::string>();
}

std::string write_spec(const Spec& spec) {
  Writer writer;
  spec_members(writer, spec);
  return writer.text();
}

void read_spec(std::string_view text, Spec& spec) {
  if (text.empty()) return;
  const Reader reader = Reader::of(text);
  spec_members(reader, spec);
}

std::string write_progress(const Progress& progress) {
  Writer writer;
  progress_members(writer, progress);
  return writer.text();
}

Progress read_progress(std::string_view text) {
  Progress progress;
  const Reader reader = Reader::of(text);
  progress_members(reader, progress);
  return progress;
}

std::string write_files(const std::vector<OutputFile>& files) {
  if (files.empty()) return {};
  Json list;
  for (const OutputFile& file : files) list.push_back({file.name, file.size, file.path.string()});
  return list.dump();
}

std::vector<OutputFile> read_files(std::string_view text) {
  std::vector<OutputFile> files;
  if (text.empty()) return files;
  for (const Json& file : Json::parse(text)) {
    files.push_back(
        {file.at(0).get<std::string>(), file.at(1).get<std::int64_t>(), file.at(2).get<std::string>()});
  }
  return files;
}

std::string write_trigger_options(const TriggerOptions& options) {
  Writer writer;
  trigger_members(writer, options);
  return writer.text();
}

TriggerOptions read_trigger_options(std::string_view text) {
  TriggerOptions options;
  const Reader reader = Reader::of(text);
  trigger_members(reader, options);
  return options;
}

}  // namespace taskwell::model
