#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include <taskwell/records/request.hpp>

#include "model/job.hpp"

namespace taskwell::detail {
class Engine;
}

namespace taskwell::node {

/// Checks what users give against the limits and the declared names, and makes records of it. Throws
/// InvalidArgument with the cause. Thread-safe.
class Intake {
 public:
  explicit Intake(detail::Engine& engine) : engine_(engine) {}

  [[nodiscard]] model::SpecPtr spec(std::string_view kind, const JobOptions& options,
                                    JobRole role = JobRole::job);
  [[nodiscard]] model::NewJob job(model::SpecPtr spec, std::string args) const;
  [[nodiscard]] std::vector<model::NewJob> jobs(const model::SpecPtr& spec,
                                                std::vector<std::string> args) const;
  [[nodiscard]] std::vector<model::NewJob> steps(const std::vector<detail::Step>& steps,
                                                 const JobOptions& workflow);
  [[nodiscard]] model::Event event(std::string_view name, std::string payload) const;

  /// Some node, or this process, must have declared it.
  void check_kind(std::string_view kind);
  void check_pool(const std::string& pool);

 private:
  void check(const model::Spec& spec);
  [[nodiscard]] int priority_of(const model::Spec& spec);
  [[nodiscard]] bool gated(const model::Spec& spec) const;

  detail::Engine& engine_;
  std::mutex mutex_;
  /// Names that the store knows. It never forgets one, but a kind's priority may change.
  std::map<std::string, int, std::less<>> kinds_;
  SteadyTime kinds_read_at_;
  std::set<std::string, std::less<>> pools_;
};

}  // namespace taskwell::node
