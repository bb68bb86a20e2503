#include "scheduler/fixture.hpp"

#include <unistd.h>

#include <cstdlib>
#include <random>

#include <taskwell/testing.hpp>

#include "scheduler/engine.hpp"
#include "store/database.hpp"

namespace taskwell {

void PrintTo(JobId id, std::ostream* out) { *out << "job " << id.str(); }
void PrintTo(JobState state, std::ostream* out) { *out << to_string(state); }
void PrintTo(Reason reason, std::ostream* out) { *out << to_string(reason); }

void PrintTo(const Counts& counts, std::ostream* out) {
  for (const JobState state : job_states) *out << to_string(state) << '=' << counts[state] << ' ';
}

namespace test {
namespace {

std::string postgres_url() {
  const char* url = std::getenv("TASKWELL_TEST_POSTGRES");
  return url == nullptr ? "" : url;
}

Scheduler open_scheduler(Runtime& runtime, const std::string& where, const SchedulerOptions& options,
                         const WrapDatabase& wrap) {
  if (!wrap) return {runtime, where, options};
  auto database = store::open_database(
      where, {.clock = runtime.clock(), .timeout = options.store_timeout, .schema = options.schema});
  return Scheduler{std::make_shared<detail::Engine>(runtime, wrap(std::move(database)), options)};
}

}  // namespace

bool on_postgres() { return !postgres_url().empty(); }

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

Place::Place() : schema("test_" + std::to_string(::getpid()) + "_" + std::to_string(std::random_device{}())) {
  folder = std::filesystem::temp_directory_path() / ("taskwell_" + schema);
  std::filesystem::create_directory(folder);
  store = on_postgres() ? postgres_url() : (folder / "jobs.db").string();
}

Place::~Place() {
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
}

SchedulerOptions Place::options(SchedulerOptions options) const {
  options.schema = schema;
  if (on_postgres() && options.files.empty()) options.files = folder / "files";
  return options;
}

Node::Node(const Place& place, std::shared_ptr<testing::ManualClock> clock, const SchedulerOptions& options,
           const WrapDatabase& wrap)
    : clock(std::move(clock)),
      runtime({.threads = 2,
               .clock = this->clock,
               .log = [this](LogLevel, std::string_view text) { logged.add(std::string{text}); }}),
      jobs(open_scheduler(runtime, place.store, place.options(options), wrap)) {}

void Node::handle(std::string_view kind, Body body, KindOptions<Json> options) {
  jobs.handle(AnyKind{kind}, std::move(body), std::move(options));
}

void Node::handle_basics() {
  handle("echo", [](Context&, const Json& args) { return args; });
  handle("fail", [](Context&, const Json&) -> Json { throw Boom{}; });
  handle("sleep", [](Context& ctx, const Json& args) -> Json {
    return ctx.sleep_for(std::chrono::seconds{args.get<int>()});
  });
}

Job<Json> Node::add(std::string_view kind, const Json& args, const JobOptions& options) {
  return jobs.enqueue(AnyKind{kind}, args, options);
}

std::vector<Job<Json>> Node::add_many(std::string_view kind, int count, const JobOptions& options) {
  std::vector<Json> args;
  args.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) args.emplace_back(i);
  return jobs.enqueue_many(AnyKind{kind}, args, options);
}

void Node::settle() { testing::run_until_idle(jobs); }
void Node::pass(Duration span) { testing::run_for(*clock, jobs, span); }

void Node::keep_watch(Duration span) {
  for (const Duration beat = jobs.options().lease / 5; span > 0s; span -= beat) pass(std::min(span, beat));
}

std::string Node::status(JobId id) const {
  const std::vector<JobSummary> found = jobs.summaries({id});
  if (found.empty()) return "gone";
  std::string text{to_string(found[0].state)};
  if (has_ended(found[0].state) && found[0].reason != Reason::none) {
    text += ": " + std::string{to_string(found[0].reason)};
  }
  return text;
}

void settle_all(std::initializer_list<Node*> nodes) {
  const Scheduler& any = (*nodes.begin())->jobs;
  for (int still = 0; still < 2;) {
    const Counts before = any.counts();
    for (Node* node : nodes) node->settle();
    still = any.counts() == before ? still + 1 : 0;
  }
}

Json result_of(const Job<Json>& job) {
  const Future<Json> result = job.result();
  if (!result.wait_for(120s)) throw std::logic_error{"job " + job.id().str() + " never ended"};
  return result.get();
}

bool eventually(const std::function<bool()>& holds) {
  const SteadyTime end = std::chrono::steady_clock::now() + 120s;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(2ms);
  }
  return true;
}

std::string waiting_for(const JobSummary& job) {
  std::string text;
  for (const std::string& line : job.waiting_for) text += (text.empty() ? "" : "; ") + line;
  return text;
}

SchedulerTest::SchedulerTest() { restart(); }

void SchedulerTest::reopen(const SchedulerOptions& options, const WrapDatabase& wrap) {
  node.reset();
  node = std::make_unique<Node>(place, clock, options, wrap);
  node->handle_basics();
}

void SchedulerTest::restart(const SchedulerOptions& options, const WrapDatabase& wrap) {
  reopen(options, wrap);
  jobs().start();
}

void SchedulerTest::handle(std::string_view kind, Body body, KindOptions<Json> options) {
  node->handle(kind, std::move(body), std::move(options));
}

Job<Json> SchedulerTest::add(std::string_view kind, const Json& args, const JobOptions& options) {
  return node->add(kind, args, options);
}

std::string SchedulerTest::status(JobId id) {
  settle();
  return node->status(id);
}

}  // namespace test
}  // namespace taskwell
