#include "scheduler/problems.hpp"

namespace taskwell::node {

void Problems::report(const std::string& activity, const std::string& cause) {
  const std::string text = activity + " fails: " + cause;
  std::unique_lock lock{mutex_};
  const bool is_new = problems_.insert_or_assign(activity, Problem{text, real_now()}).second;
  lock.unlock();
  if (is_new) log_(LogLevel::warning, text);
}

void Problems::clear(const std::string& activity) {
  std::unique_lock lock{mutex_};
  if (problems_.erase(activity) == 0) return;
  lock.unlock();
  log_(LogLevel::info, activity + " works again");
}

std::vector<std::string> Problems::list() const {
  const std::scoped_lock lock{mutex_};
  std::vector<std::string> texts;
  for (const auto& [activity, problem] : problems_) {
    if (real_now() - problem.at < lifetime_) texts.push_back(problem.text);
  }
  return texts;
}

}  // namespace taskwell::node
