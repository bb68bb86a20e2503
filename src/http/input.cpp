#include "http/input.hpp"

#include <algorithm>
#include <limits>

#include <taskwell/instant.hpp>

namespace taskwell::http {
namespace {

[[noreturn]] void refuse(const Json& json, std::string_view name, std::string_view expected) {
  const std::string given = json.is_structured() ? "an " + std::string{json.type_name()}
                            : json.is_string()   ? in_quotes(json.get_ref<const std::string&>())
                                                 : json.dump();
  throw InvalidArgument{in_quotes(name) + " must be " + std::string{expected} + ", not " + given};
}

template <class Parse>
auto parse_text(const Json& json, std::string_view name, std::string_view expected, const Parse& parse) {
  if (!json.is_string()) refuse(json, name, expected);
  return reading([&] { return in_quotes(name) + ": "; },
                 [&] { return parse(json.get_ref<const std::string&>()); });
}

/// Reads `{key: ..., "needs": ...}`.
template <class Name>
Needs read_edge(Json& json, std::string_view key, Name& name) {
  Fields edge{json, "a prerequisite"};
  std::string needs = "success";
  const bool named = json.contains(key);
  edge.read(key, name);
  edge.read("needs", needs);
  edge.finish();
  if (!named) require({}, key);
  return parse_needs(needs);
}

/// Parsed JSON takes up to 30 times the memory of its text, so its size alone is no bound.
void check_value_count(std::string_view text) {
  constexpr std::size_t max_values = 3'000'000;
  if (text.size() <= max_values) return;
  std::size_t values = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '\\') ++at;
    if (letter == '"') quoted = !quoted;
    if (!quoted && (letter == ',' || letter == '[' || letter == '{')) ++values;
  }
  if (values > max_values)
    throw LimitExceeded{"the body has more than 3,000,000 JSON values; send it in parts"};
}

}  // namespace

Json take_json(Request& request) {
  const std::string text = body_as_utf8(std::move(request.body), request.header("Content-Type"));
  if (trim(text).empty()) return nullptr;
  if (text.starts_with('\'')) {
    throw InvalidArgument{
        "the body begins with ', which cmd.exe does not treat as a quote; "
        "put the JSON in a file and send that (curl -d @FILE)"};
  }
  check_value_count(text);
  return reading([] { return std::string{"the body: "}; }, [&] { return detail::read_json(text); });
}

int read_count(const Target& target, std::string_view name, int usual, int most) {
  const std::string_view text = target.param(name);
  if (text.empty()) return usual;
  const std::int64_t count = parse_count(text).value_or(0);
  if (count < 1 || count > most) {
    throw InvalidArgument{in_quotes(name) + " must be from 1 to " + std::to_string(most) + ", not " +
                          in_quotes(text)};
  }
  return static_cast<int>(count);
}

JobId read_id(std::string_view text, std::string_view name) {
  if (text.empty()) return {};
  const std::optional<JobId> id = JobId::parse(text);
  if (!id || !*id) throw InvalidArgument{in_quotes(name) + " takes a job's id, not " + in_quotes(text)};
  return *id;
}

std::vector<JobId> read_ids(const Target& target, std::string_view name, std::size_t most) {
  std::vector<JobId> ids;
  for (const std::string_view text : split(target.param(name), ',')) ids.push_back(read_id(text, name));
  if (ids.size() > most)
    throw InvalidArgument{in_quotes(name) + " takes at most " + std::to_string(most) + " ids"};
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

void require(const std::string& value, std::string_view name) {
  if (value.empty()) throw InvalidArgument{in_quotes(name) + " is missing"};
}

Fields::Fields(Json& object, std::string_view what)
    : members_(object.get_ptr<Json::object_t*>()), what_(what) {
  if (members_ == nullptr) throw InvalidArgument{std::string{what} + " must be a JSON object"};
  asked_.reserve(24);
}

Json* Fields::find(std::string_view name) {
  asked_.push_back(name);
  if (found_ == members_->size()) return nullptr;
  const auto member = members_->find(name);
  if (member == members_->end()) return nullptr;
  ++found_;
  return member->second.is_null() ? nullptr : &member->second;
}

void Fields::finish() const {
  if (found_ == members_->size()) return;
  for (const auto& [name, value] : *members_) {
    if (std::find(asked_.begin(), asked_.end(), name) != asked_.end()) continue;
    throw InvalidArgument{"unknown field " + in_quotes(name) + " in " + std::string{what_} +
                          did_you_mean(name, {asked_.begin(), asked_.end()})};
  }
}

void Fields::convert(Json& json, std::string_view name, std::string& into) {
  if (!json.is_string()) refuse(json, name, "text");
  into = std::move(json.get_ref<std::string&>());
}

void Fields::convert(Json& json, std::string_view name, bool& into) {
  if (!json.is_boolean()) refuse(json, name, "true or false");
  into = json.get<bool>();
}

void Fields::convert(Json& json, std::string_view name, int& into) {
  const double number = json.is_number() ? json.get<double>() : 0.5;
  if (std::abs(number) > std::numeric_limits<int>::max() || number != std::trunc(number)) {
    refuse(json, name, "a whole number of 32 bits");
  }
  into = static_cast<int>(number);
}

void Fields::convert(Json& json, std::string_view name, double& into) {
  if (!json.is_number()) refuse(json, name, "a number");
  into = json.get<double>();
}

void Fields::convert(Json& json, std::string_view name, Duration& into) {
  into = parse_text(json, name, "a duration such as \"90s\"", parse_duration);
}

void Fields::convert(Json& json, std::string_view name, Instant& into) {
  into = parse_text(json, name, "a time such as \"2027-03-01T09:00:00Z\"",
                    [](std::string_view text) { return parse_instant(text); });
}

void Fields::convert(Json& json, std::string_view name, JobId& into) {
  if (json.is_string()) into = read_id(json.get_ref<const std::string&>(), name);
  if (json.is_number_integer()) into = read_id(json.dump(), name);
  if (!into) refuse(json, name, "a job's id");
}

void Fields::convert(Json& json, std::string_view /*name*/, Backoff& into) {
  Fields fields{json, "\"backoff\""};
  fields.read("first", into.first);
  fields.read("factor", into.factor);
  fields.read("cap", into.cap);
  fields.read("jitter", into.jitter);
  fields.finish();
}

Json::array_t& Fields::items_of(Json& json, std::string_view name) {
  if (!json.is_array()) refuse(json, name, "an array");
  return json.get_ref<Json::array_t&>();
}

JobOptions read_job_options(Fields& fields) {
  JobOptions options;
  std::string on_duplicate;
  fields.read("name", options.name);
  fields.read("pool", options.pool.text);
  fields.read("priority", options.priority);
  fields.read("at", options.at);
  fields.read("delay", options.delay);
  fields.read("event", options.event);
  fields.read("flag", options.flag);
  fields.read("fire_on", options.fire_on);
  fields.read("unique_key", options.unique_key);
  fields.read("on_duplicate", on_duplicate);
  fields.read("timeout", options.timeout);
  fields.read("deadline", options.deadline);
  fields.read("max_attempts", options.max_attempts);
  fields.read("backoff", options.backoff);
  fields.read("concurrency_key", options.concurrency_key);
  fields.read("concurrency_limit", options.concurrency_limit);
  fields.read("owner", options.owner);
  if (on_duplicate == "replace") {
    options.on_duplicate = OnDuplicate::replace;
  } else if (!on_duplicate.empty() && on_duplicate != "keep") {
    refuse(on_duplicate, "on_duplicate", R"("keep" or "replace")");
  }
  return options;
}

std::vector<Prerequisite> read_prerequisites(Fields& fields) {
  std::vector<Prerequisite> after;
  Json* list = fields.find("after");
  if (list == nullptr) return after;
  for (Json& item : Fields::items_of(*list, "after")) {
    Prerequisite& edge = after.emplace_back(JobId{});
    if (item.is_object()) {
      edge.needs = read_edge(item, "id", edge.job);
    } else {
      Fields::convert(item, "after", edge.job);
    }
  }
  return after;
}

std::vector<StepPrerequisite> read_step_prerequisites(Fields& fields) {
  std::vector<StepPrerequisite> after;
  Json* list = fields.find("after");
  if (list == nullptr) return after;
  for (Json& item : Fields::items_of(*list, "after")) {
    StepPrerequisite& edge = after.emplace_back("");
    if (item.is_object()) {
      edge.needs = read_edge(item, "step", edge.step);
    } else {
      Fields::convert(item, "after", edge.step);
    }
  }
  return after;
}

}  // namespace taskwell::http
