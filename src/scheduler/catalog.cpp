#include "scheduler/catalog.hpp"

namespace taskwell::node {
namespace {
constexpr std::size_t most_schedules_remembered = 20'000;
}

void Catalog::add(detail::Handler handler) {
  HandlerPtr entry = std::make_shared<detail::Handler>(std::move(handler));
  const std::scoped_lock lock{mutex_};
  handlers_[entry->kind].swap(entry);
  touch();
}

void Catalog::remove(std::string_view kind) {
  HandlerPtr old;
  const std::scoped_lock lock{mutex_};
  const auto found = handlers_.find(kind);
  if (found == handlers_.end()) return;
  old = std::move(found->second);
  handlers_.erase(found);
  touch();
}

HandlerPtr Catalog::handler(std::string_view kind) const {
  const std::scoped_lock lock{mutex_};
  const auto found = handlers_.find(kind);
  return found == handlers_.end() ? nullptr : found->second;
}

std::vector<HandlerPtr> Catalog::handlers() const {
  const std::scoped_lock lock{mutex_};
  std::vector<HandlerPtr> all;
  all.reserve(handlers_.size());
  for (const auto& [kind, handler] : handlers_) all.push_back(handler);
  return all;
}

void Catalog::use(Middleware middleware) {
  const std::scoped_lock lock{mutex_};
  auto longer = middlewares_ ? *middlewares_ : std::vector<Middleware>{};
  longer.push_back(std::move(middleware));
  middlewares_ = std::make_shared<std::vector<Middleware>>(std::move(longer));
}

Middlewares Catalog::middlewares() const {
  const std::scoped_lock lock{mutex_};
  return middlewares_;
}

Schedule Catalog::add_schedule(std::string_view name, ScheduleRegistry::Function next) {
  const std::scoped_lock lock{mutex_};
  parsed_.clear();
  touch();
  return registry_.add(name, std::move(next));
}

Schedule Catalog::parse(std::string_view text, std::string zone) const {
  std::unique_lock lock{mutex_};
  const ScheduleRegistry registry = registry_;
  lock.unlock();
  return parse_schedule(text, {.zone = std::move(zone), .custom = &registry});
}

Schedule Catalog::parse_stored(const std::string& text) {
  std::unique_lock lock{mutex_};
  if (const auto found = parsed_.find(text); found != parsed_.end()) return found->second;
  const std::uint64_t version = version_;
  lock.unlock();
  Schedule schedule = parse(text, {});
  lock.lock();
  if (parsed_.size() >= most_schedules_remembered) parsed_.clear();
  if (version == version_) parsed_.emplace(text, schedule);
  return schedule;
}

void Catalog::declare_trigger(const std::string& name, bool declared) {
  const std::scoped_lock lock{mutex_};
  if (declared ? triggers_.insert(name).second : triggers_.erase(name) != 0) touch();
}

store::Declarations Catalog::declarations(bool with_kinds) const {
  const std::scoped_lock lock{mutex_};
  store::Declarations declared{.triggers = {triggers_.begin(), triggers_.end()}};
  if (!with_kinds) return declared;
  for (const auto& [kind, handler] : handlers_) {
    declared.kinds.push_back({.name = kind,
                              .description = handler->description,
                              .example = handler->example,
                              .pool = handler->pool,
                              .priority = handler->priority});
  }
  return declared;
}

}  // namespace taskwell::node
