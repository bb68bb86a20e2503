#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <taskwell/scheduler.hpp>

#include "http/call.hpp"

// A request's body and query as the scheduler's types. What is wrong throws InvalidArgument.

namespace taskwell::http {

/// Takes the body out of the request. An empty one is null.
[[nodiscard]] Json take_json(Request& request);

/// The `limit`-like query parameter `name`, from 1 to `most`.
[[nodiscard]] int read_count(const Target& target, std::string_view name, int usual, int most);
/// Ids with commas between.
[[nodiscard]] std::vector<JobId> read_ids(const Target& target, std::string_view name, std::size_t most);
/// The default id for empty text.
[[nodiscard]] JobId read_id(std::string_view text, std::string_view name);

/// Reads the members of an object. A null member counts as absent.
class Fields {
 public:
  /// `what` names the object in errors.
  Fields(Json& object, std::string_view what);

  [[nodiscard]] Json* find(std::string_view name);

  /// Leaves `into` alone when the member is absent.
  template <class T>
  void read(std::string_view name, T& into) {
    if (Json* member = find(name)) convert(*member, name, into);
  }

  /// Refuses any member that was not asked for.
  void finish() const;

 private:
  static void convert(Json& json, std::string_view name, std::string& into);
  static void convert(Json& json, std::string_view name, bool& into);
  static void convert(Json& json, std::string_view name, int& into);
  static void convert(Json& json, std::string_view name, double& into);
  static void convert(Json& json, std::string_view name, Duration& into);
  static void convert(Json& json, std::string_view name, Instant& into);
  static void convert(Json& json, std::string_view name, JobId& into);
  static void convert(Json& json, std::string_view name, Backoff& into);
  static void convert(Json& json, std::string_view /*name*/, Json& into) { into = std::move(json); }
  static Json::array_t& items_of(Json& json, std::string_view name);

  template <class T>
  static void convert(Json& json, std::string_view name, std::optional<T>& into) {
    convert(json, name, into.emplace());
  }
  template <class T>
  static void convert(Json& json, std::string_view name, std::vector<T>& into) {
    for (Json& item : items_of(json, name)) convert(item, name, into.emplace_back());
  }

  friend std::vector<Prerequisite> read_prerequisites(Fields& fields);
  friend std::vector<StepPrerequisite> read_step_prerequisites(Fields& fields);

  Json::object_t* members_;
  std::string_view what_;
  std::vector<std::string_view> asked_;
  std::size_t found_ = 0;
};

/// Every option but `after`.
[[nodiscard]] JobOptions read_job_options(Fields& fields);
/// `after`, as job ids.
[[nodiscard]] std::vector<Prerequisite> read_prerequisites(Fields& fields);
/// `after`, as the names of steps.
[[nodiscard]] std::vector<StepPrerequisite> read_step_prerequisites(Fields& fields);

/// Throws unless `value`, the member `name`, was given.
void require(const std::string& value, std::string_view name);

/// Runs `step`, and puts `where()` before the message of the bad input that it finds. A name in the input
/// that does not exist is bad input too.
template <class Where, class Step>
auto reading(const Where& where, const Step& step) {
  try {
    return step();
  } catch (const LimitExceeded& error) {
    throw LimitExceeded{where() + error.what()};
  } catch (const InvalidArgument& error) {
    throw InvalidArgument{where() + error.what()};
  } catch (const NotFound& error) {
    throw InvalidArgument{where() + error.what()};
  }
}

template <class Step>
auto reading(const Step& step) {
  return reading([] { return std::string{}; }, step);
}

}  // namespace taskwell::http
