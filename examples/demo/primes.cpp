#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "demo.hpp"

struct Limit {
  std::int64_t limit = 100'000'000;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Limit, limit)

struct Primes {
  std::int64_t limit = 0;
  std::int64_t count = 0;
  std::int64_t largest = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Primes, limit, count, largest)

struct Number {
  std::int64_t number = 7919;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Number, number)

struct Verdict {
  bool prime = false;
  std::string because;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict, prime, because)

namespace {

constexpr tw::Kind<Limit, Primes> calculator{"prime-calculator"};
constexpr tw::Kind<Number, Verdict> checker{"prime-checker"};

/// Rounded down.
std::int64_t square_root(std::int64_t number) {
  auto root = static_cast<std::int64_t>(std::sqrt(static_cast<double>(number))) + 1;
  while (root > 0 && root > number / root) --root;
  return root;
}

/// A segmented sieve of Eratosthenes. Calls `visit` with each prime up to `limit` while it returns true,
/// and gives the last number that it looked at.
template <class Visit>
std::int64_t sieve(tw::Context& ctx, std::int64_t limit, Visit visit) {
  std::vector<std::int64_t> divisors;
  std::vector<char> composite;
  ctx.set_total(limit);
  std::int64_t reached = std::min<std::int64_t>(1, limit);
  while (reached < limit && !ctx.should_stop()) {
    // A segment is never longer than what came before it, so its divisors are all known.
    const std::int64_t low = reached + 1;
    const std::int64_t high = std::min(limit, reached + std::min<std::int64_t>(reached, 128 * 1024));
    composite.assign(high - low + 1, 0);
    for (const std::int64_t divisor : divisors) {
      if (divisor * divisor > high) break;
      for (std::int64_t n = (low + divisor - 1) / divisor * divisor; n <= high; n += divisor)
        composite[n - low] = 1;
    }
    for (std::int64_t n = low; n <= high; ++n) {
      if (composite[n - low] != 0) continue;
      if (!visit(n)) return n;
      if (n <= limit / n) divisors.push_back(n);
    }
    reached = high;
    ctx.set_done(reached, "sieved up to " + std::to_string(reached));
  }
  ctx.set_done(reached);
  return reached;
}

Primes calculate(tw::Context& ctx, Limit args) {
  Primes primes;
  primes.limit = sieve(ctx, args.limit, [&](std::int64_t prime) {
    ++primes.count;
    primes.largest = prime;
    return true;
  });
  return primes;  // after a stop, this is kept as a partial result
}

/// Divides by the calculator's primes. They are too many for a result, so they are sieved again.
Verdict check(tw::Context& ctx, Number args) {
  const Primes known = ctx.result_of(calculator);
  if (args.number < 2) return {false, "primes begin at 2"};
  const std::int64_t needed = square_root(args.number);
  bool divides = false;
  const std::int64_t reached = sieve(ctx, std::min(needed, known.limit), [&](std::int64_t prime) {
    divides = args.number % prime == 0;
    return !divides;
  });
  if (divides) return {false, std::to_string(reached) + " divides it"};
  if (reached < needed) {
    throw tw::PermanentFailure{"cannot decide whether " + std::to_string(args.number) +
                               " is prime: that needs the primes up to " + std::to_string(needed) +
                               ", and the calculator's limit of " + std::to_string(known.limit) +
                               " is too small"};
  }
  return {true, "no prime up to " + std::to_string(needed) + " divides it"};
}

void check_limit(const Limit& args) {
  if (args.limit < 0 || args.limit > 1'000'000'000'000) {
    throw tw::InvalidArgument{"\"limit\" must be from 0 to 1,000,000,000,000"};
  }
}

}  // namespace

void handle_primes(tw::Scheduler& jobs, const tw::Pool& pool) {
  jobs.handle(calculator, calculate,
              {.pool = pool, .check = check_limit, .description = "Counts the primes up to a limit."});
  jobs.handle(checker, check,
              {.pool = pool, .description = "Tests a number. Needs a prime-calculator as a prerequisite."});
}
