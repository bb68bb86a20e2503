#pragma once

#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <taskwell/detail/codec.hpp>
#include <taskwell/jobs/kind.hpp>
#include <taskwell/records/request.hpp>

namespace taskwell {

/// A named graph of jobs, to be enqueued as a whole. Steps may be added in any order.
class Workflow {
 public:
  explicit Workflow(std::string name = {}) : name_(std::move(name)) {}

  /// Adds a step, which becomes a job with that name.
  template <class Args, class Result>
  Workflow& step(std::string name, const Kind<Args, Result>& kind, const std::type_identity_t<Args>& args,
                 std::vector<StepPrerequisite> after = {}, JobOptions options = {}) {
    options.name = std::move(name);
    steps_.push_back({std::string{kind.name()}, detail::encode(args), std::move(after), std::move(options)});
    return *this;
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::vector<detail::Step>& steps() const { return steps_; }

 private:
  std::string name_;
  std::vector<detail::Step> steps_;
};

}  // namespace taskwell
