#include <fstream>

#include "demo.hpp"

using namespace std::chrono_literals;

namespace {

struct Stages {
  int stages = 10;
  int stage_ms = 500;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Stages, stages, stage_ms)

struct Flakiness {
  int failures = 2;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Flakiness, failures)

struct Place {
  std::string city = "Tokyo";
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Place, city)

// A kind ties a stored name to its argument and result types. By default it has neither.
constexpr tw::Kind<> one_shot{"one-shot"};
constexpr tw::Kind<Stages, tw::Json> staged{"staged"};
constexpr tw::Kind<tw::Json, tw::Json> echo{"echo"};
constexpr tw::Kind<Flakiness, std::string> flaky{"flaky"};
constexpr tw::Kind<> report{"report"};
constexpr tw::Kind<> write_report{"write-report"};
constexpr tw::Kind<> heartbeat{"heartbeat"};
constexpr tw::Kind<> ping{"ping"};
constexpr tw::Kind<> pong{"pong"};
constexpr tw::Kind<tw::NoArgs, std::string> alarm_clock{"alarm"};
constexpr tw::Kind<Place, std::string> greet{"greet"};

tw::Json run_stages(tw::Context& ctx, Stages args) {
  ctx.set_total(args.stages);
  // sleep_for gives false as soon as the job is asked to stop.
  while (ctx.done() < args.stages && ctx.sleep_for(std::chrono::milliseconds{args.stage_ms})) {
    const std::string stage = "stage " + std::to_string(ctx.done() + 1);
    ctx.log(stage + " is done");
    ctx.advance(1, stage);
  }
  return {{"stages", ctx.done()}};
}

void check_stages(const Stages& args) {
  if (args.stages < 0 || args.stage_ms < 0)
    throw tw::InvalidArgument{"stages and stage_ms cannot be negative"};
}

tw::Json run_echo(tw::Context& ctx, tw::Json args) {
  ctx.log(args.dump());
  if (args.contains("fail")) throw std::runtime_error{args["fail"].get<std::string>()};
  return args;
}

std::string run_flaky(tw::Context& ctx, Flakiness args) {
  ctx.log("calling an unreliable service");
  if (ctx.attempt() <= args.failures) throw std::runtime_error{"the service did not answer"};
  return "worked at attempt " + std::to_string(ctx.attempt());
}

tw::Workflow plan_report(tw::NoArgs /*args*/) {
  tw::Workflow steps;
  steps.step("fetch orders", staged, {6, 400})
      .step("fetch customers", staged, {4, 400})
      .step("join", staged, {5, 400}, {"fetch orders", "fetch customers"})
      .step("exchange rates", flaky, {1})
      .step("write", write_report, {}, {"join", "exchange rates"});
  return steps;
}

void run_write_report(tw::Context& ctx, tw::NoArgs /*args*/) {
  std::ofstream file{ctx.output_file("report.csv")};
  file << "step,stages\n";
  for (const tw::Json& result : ctx.results_of(staged)) file << "join," << result["stages"].dump() << '\n';
  if (!file.flush()) throw std::runtime_error{"cannot write the report"};
}

void beat(tw::Context& ctx, tw::NoArgs /*args*/) { run_stages(ctx, {.stages = 18, .stage_ms = 500}); }

std::string ring(tw::Context& ctx, tw::NoArgs /*args*/) {
  return ctx.origin().event.empty() ? "rang on time" : "rang early, for the event " + ctx.origin().event;
}

void do_nothing(tw::Context& /*ctx*/, tw::NoArgs /*args*/) {}

bool idle(const tw::Scheduler& jobs, std::string_view trigger) {
  return jobs.find_trigger(trigger)->unfinished == 0;
}

}  // namespace

void handle_tour(tw::Scheduler& jobs) {
  jobs.handle(one_shot, do_nothing, {.description = "Returns at once."});
  jobs.handle(staged, run_stages, {.check = check_stages, .description = "Goes through timed stages."});
  jobs.handle(echo, run_echo,
              {.description = "Logs and returns its arguments, or fails with the message in \"fail\".",
               .example = tw::Json{{"message", "hello"}}});
  jobs.handle(flaky, run_flaky, {.max_attempts = 5, .description = "Fails a few times, and is retried."});
  jobs.handle_workflow(report, plan_report, {.description = "A workflow of five steps that ends in a file."});
  jobs.handle(write_report, run_write_report, {.description = "The report's last step."});
  jobs.handle(heartbeat, beat, {.description = "Runs every ten seconds."});
  jobs.handle(ping, do_nothing, {.description = "Makes a pong ready."});
  jobs.handle(pong, do_nothing, {.description = "Makes a ping ready."});
  jobs.handle(alarm_clock, ring, {.description = "Rings at its time, or early on the event \"wake-up\"."});
  jobs.handle(greet,
              [](tw::Context& /*ctx*/, const Place& place) { return "Happy New Year, " + place.city + "!"; },
              {.description = "Greets a city."});
}

// Defining a trigger again changes nothing, so this is safe at every start.
void start_tour(tw::Scheduler& jobs) {
  const bool first_start = !jobs.find_trigger("heartbeat");

  jobs.trigger("heartbeat", heartbeat, {}, {.schedule = tw::every(10s)});
  if (idle(jobs, "heartbeat")) jobs.run_trigger("heartbeat");

  jobs.trigger("ping", ping, {},
               {.on_success = {"pong"}, .overlap = tw::Overlap::skip, .job = {.delay = 5s}});
  jobs.trigger("pong", pong, {},
               {.on_success = {"ping"}, .overlap = tw::Overlap::skip, .job = {.delay = 5s}});
  if (idle(jobs, "ping") && idle(jobs, "pong")) jobs.run_trigger("ping");

  // On 31 December at 17:00 local time, then hourly until midnight.
  const auto new_year = [&](const std::string& name, const std::string& city, std::string_view zone) {
    jobs.trigger(name, greet, {city}, {.schedule = tw::cron("0 17 31 12 *", zone).repeat(8, 1h)});
  };
  new_year("new-year-tokyo", "Tokyo", "Asia/Tokyo");
  new_year("new-year-berlin", "Berlin", "Europe/Berlin");
  new_year("new-year-new-york", "New York", "America/New_York");

  jobs.trigger("nightly-report", report, {}, {.schedule = tw::cron("0 3 * * *", "UTC")});

  // The key keeps it to one unfinished alarm.
  jobs.enqueue(
      alarm_clock, {},
      {.name = "emit wake-up to ring it early", .delay = 8h, .fire_on = "wake-up", .unique_key = "alarm"});

  if (first_start) {
    jobs.run_trigger("nightly-report");
    jobs.enqueue(flaky, {.failures = 2}, {.name = "works at the third attempt"});
    jobs.enqueue(flaky, {.failures = 9}, {.name = "never works", .max_attempts = 2});
  }
}
