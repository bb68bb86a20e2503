#pragma once

#include <string>
#include <utility>
#include <vector>

#include <taskwell/records/options.hpp>

namespace taskwell {

/// A step of the same workflow to wait for, by its name.
struct StepPrerequisite {
  StepPrerequisite(std::string name, Needs needed = Needs::success) : step(std::move(name)), needs(needed) {}
  StepPrerequisite(const char* name, Needs needed = Needs::success) : step(name), needs(needed) {}

  std::string step;
  Needs needs;
};

/// Makes a call safe to repeat. For a day, the same key with the same fingerprint gives the first
/// call's ids again, and with another fingerprint throws Conflict. No key, no effect.
struct Idempotency {
  /// At most 1,024 bytes.
  std::string key{};
  /// Stands for the request, such as its hash. At most 255 bytes.
  std::string fingerprint{};
};

namespace detail {

/// A workflow's step with its arguments as JSON text. Its name is in `options`.
struct Step {
  std::string kind;
  std::string args;
  std::vector<StepPrerequisite> after;
  JobOptions options;
};

}  // namespace detail
}  // namespace taskwell
