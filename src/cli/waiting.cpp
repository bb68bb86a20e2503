#include "cli/waiting.hpp"

#include <iostream>

#include "cli/terminal.hpp"
#include "cli/views.hpp"

namespace taskwell::cli {
namespace {

/// Draws a bar while a job is under way and has reported anything, and else says what it waits for.
class ProgressDisplay {
 public:
  void show(const JobSummary& job) {
    if (has_ended(job.state)) return;
    if (job.state == JobState::running || (job.role == JobRole::workflow && job.progress.total)) {
      if (has_reported(job.progress)) draw(job.progress, TaskState::running);
    } else if (!job.waiting_for.empty() && told_ != status_line(job)) {
      if (drawn_) draw(*drawn_, TaskState::failed);
      told_ = status_line(job);
      tell(told_);
    }
  }

  void finish(const JobSummary& job) {
    if (!drawn_ && !has_reported(job.progress)) return;
    draw(job.progress, job.state == JobState::succeeded ? TaskState::succeeded
                       : job.state == JobState::failed  ? TaskState::failed
                                                        : TaskState::cancelled);
  }

 private:
  static bool has_reported(const Progress& progress) {
    return progress.total || progress.done > 0 || !progress.last_item.empty();
  }

  void draw(Progress progress, TaskState state) {
    progress.state = state;
    // A command's output is a heartbeat, which is no news.
    const bool same = drawn_ && !progress.ended() && drawn_->done == progress.done &&
                      drawn_->total == progress.total && drawn_->last_item == progress.last_item &&
                      drawn_->stalled == progress.stalled;
    if (!same) printer_(progress);
    drawn_ = progress.ended() ? std::nullopt : std::optional{progress};
  }

  ProgressObserver printer_ = progress_printer(std::cerr);
  /// The bar that has not been ended yet.
  std::optional<Progress> drawn_;
  std::string told_;
};

}  // namespace

void wait_with_progress(Scheduler& jobs, JobId id) {
  ProgressDisplay display;
  Subscription watching = jobs.observe(id, [&display](const JobSummary& job) { display.show(job); });
  try {
    (void)jobs.job(id).result().get();
  } catch (const Unavailable&) {
    throw;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the job's own record tells how it ended.
  }
  watching.reset();
  display.finish(jobs.get(id));
}

}  // namespace taskwell::cli
