#include <taskwell/pool.hpp>

#include <taskwell/text.hpp>

#include "runtime/core.hpp"

namespace taskwell {

using detail::PoolCore;
using detail::PoolTree;

PoolCore& detail::core_of(const Pool& pool) {
  if (!pool.core_) throw InvalidArgument{"the pool handle is empty; get one from Runtime::pool"};
  return *pool.core_;
}

namespace {

template <class F>
void change(PoolCore& pool, F f) {
  pool.core->dispatcher().change([&](PoolTree& tree) {
    f(pool);
    tree.refresh(pool);
  });
}

}  // namespace

const std::string& Pool::name() const { return core().name; }

std::size_t Pool::limit() const {
  return core().core->dispatcher().inspect([&](const auto&, const auto&) { return core().limit; });
}

PoolStats Pool::stats() const {
  return core().core->dispatcher().inspect(
      [&](const auto&, const auto& workers) { return detail::Core::stats(core(), workers); });
}

void Pool::resize(std::size_t limit) const {
  if (limit == 0)
    throw InvalidArgument{"pool " + in_quotes(name()) + ": the limit must be at least 1; use pause()"};
  change(core(), [limit](PoolCore& pool) {
    pool.limit = limit;
    pool.serial = limit == 1;
  });
}

void Pool::pause() const {
  change(core(), [](PoolCore& pool) { pool.paused = true; });
}

void Pool::resume() const {
  change(core(), [](PoolCore& pool) { pool.paused = false; });
}

Future<void> Pool::close(Closing how) const { return core().core->close(core(), how); }

void Pool::on_error(ErrorHandler handler) const {
  auto shared = handler ? std::make_shared<const ErrorHandler>(std::move(handler)) : nullptr;
  change(core(), [&](PoolCore& pool) { pool.on_error.swap(shared); });
}

}  // namespace taskwell
