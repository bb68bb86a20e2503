#pragma once

#include <taskwell/detail/codec.hpp>
#include <taskwell/detail/job_services.hpp>
#include <taskwell/job_access.hpp>
#include <taskwell/jobs/kind.hpp>
#include <taskwell/text.hpp>

// The typed members of JobAccess; their contracts are in <taskwell/job_access.hpp>.

namespace taskwell {

template <class Args, class Result>
Result JobAccess::result_of(const Kind<Args, Result>& kind) const {
  const std::vector<std::string> results = services().results_of(kind.name());
  if (results.empty()) {
    throw NotFound{"this job needs a succeeded " + in_quotes(kind.name()) + " job among its prerequisites"};
  }
  if (results.size() > 1) {
    throw Conflict{"this job has several " + in_quotes(kind.name()) + " prerequisites, and expects one"};
  }
  return detail::decode<Result>(results.front());
}

template <class Args, class Result>
std::vector<Result> JobAccess::results_of(const Kind<Args, Result>& kind) const {
  std::vector<Result> results;
  for (const std::string& text : services().results_of(kind.name())) {
    results.push_back(detail::decode<Result>(text));
  }
  return results;
}

template <class T>
std::optional<T> JobAccess::event_payload() const {
  const std::string& text = origin().payload;
  if (text.empty()) return std::nullopt;
  return std::optional<T>{std::in_place, detail::decode<T>(text)};
}

template <class T>
void JobAccess::checkpoint(const T& value) {
  services().checkpoint(detail::encode(value));
}

template <class T>
std::optional<T> JobAccess::last_checkpoint() const {
  const std::string text = services().last_checkpoint();
  if (text.empty()) return std::nullopt;
  return std::optional<T>{std::in_place, detail::decode<T>(text)};
}

template <class T>
void JobAccess::report(const T& value) {
  services().report(detail::encode(value));
}

template <class Args, class Result>
void JobAccess::add_child(const Kind<Args, Result>& kind, const std::type_identity_t<Args>& args) {
  add_child(kind, args, ChildOptions{});
}

template <class Args, class Result>
void JobAccess::add_child(const Kind<Args, Result>& kind, const std::type_identity_t<Args>& args,
                          const ChildOptions& options) {
  services().add_child(kind.name(), detail::encode(args), options);
}

template <class T>
void JobAccess::emit(std::string_view event, const T& payload) {
  services().emit(event, detail::encode(payload));
}

}  // namespace taskwell
