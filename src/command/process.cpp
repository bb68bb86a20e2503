#include "command/process.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include <taskwell/error.hpp>

#include "command/files.hpp"
#include "command/linux.hpp"

namespace taskwell::command {
namespace {

using namespace std::chrono_literals;

/// How long a helper such as `tee` gets to finish after the command has exited.
constexpr Duration settling_time = 250ms;
/// The most time from TERM to KILL for what a finished command left behind, and from KILL to its effect.
constexpr Duration short_grace = 1s;
/// How often to look at what no descriptor signals.
constexpr Duration tick = 20ms;

SteadyTime from_now(Duration span) { return later(std::chrono::steady_clock::now(), span); }
Duration until(SteadyTime time) { return time - std::chrono::steady_clock::now(); }

/// A child and its process group.
class Group {
 public:
  Group(Launch launch, const ProcessOptions& options) : options_(options) {
    Pipe output;
    launch.streams[STDOUT_FILENO] = launch.streams[STDERR_FILENO] = output.writer.get();
    id_ = spawn(std::move(launch));
    output_ = std::move(output.reader);
    exit_notice_ = exit_notice(id_);
  }
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ~Group() {
    if (finished_) return;
    kill(-id_, SIGKILL);
    if (!status_) reap(id_);
  }

  Exit run() {
    Exit exit{.stopped = !wait_for_exit_or_stop()};
    if (exit.stopped) {
      end(options_.grace);
    } else if (options_.keep_background) {
      read_what_is_there();
      discard_further_output();
    } else if (!wait_until_gone(settling_time)) {
      exit.left_processes = true;
      end(std::min(options_.grace, short_grace));
    }
    finished_ = true;
    read_what_is_there();
    if (WIFSIGNALED(*status_)) {
      exit.signal = WTERMSIG(*status_);
    } else {
      exit.status = WEXITSTATUS(*status_);
    }
    return exit;
  }

 private:
  /// False when the stop came first.
  bool wait_for_exit_or_stop() {
    Pipe alarm;
    const std::stop_callback on_stop{options_.stop,
                                     [&alarm] { write_all(alarm.writer.get(), "!", "a pipe"); }};
    do {
      wait(1h, alarm.reader.get());
    } while (!status_ && !options_.stop.stop_requested());
    return status_.has_value();
  }

  void end(Duration grace) {
    kill(-id_, SIGTERM);
    kill(-id_, SIGCONT);
    if (wait_until_gone(grace)) return;
    kill(-id_, SIGKILL);
    while (!status_) wait(1h);
    wait_until_gone(short_grace);
  }

  /// Gives the whole group `span` to exit.
  bool wait_until_gone(Duration span) {
    const SteadyTime deadline = from_now(span);
    SteadyTime next_look{};
    for (Duration pause = 1ms;; pause = std::min(pause * 2, tick)) {
      if (status_ && until(next_look) <= 0s) {
        const bool alive = group_is_alive(id_);
        // As PID 1 or a subreaper, this process has inherited the command's orphans.
        while (waitpid(-id_, nullptr, WNOHANG) > 0) {
        }
        if (!alive) return true;
        next_look = from_now(pause);
      }
      if (until(deadline) <= 0s) return false;
      wait(until(status_ ? std::min(deadline, next_look) : deadline));
    }
  }

  /// Waits at most `span` for output, the child's exit or `alarm`, and deals with the first two.
  void wait(Duration span, int alarm = -1) {
    const bool blind = !status_ && !exit_notice_;
    span = std::clamp<Duration>(span, 0s, blind ? (output_ ? tick : 1ms) : 1h);
    std::array<pollfd, 3> watched{{{output_.get(), POLLIN}, {exit_notice_.get(), POLLIN}, {alarm, POLLIN}}};
    poll(watched.data(), watched.size(),
         static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(span).count()));
    if (watched[0].revents != 0) read_once();
    if (blind || watched[1].revents != 0) collect_status();
  }

  void collect_status() {
    int status = 0;
    const pid_t found = waitpid(id_, &status, WNOHANG);
    if (found == 0) return;
    status_ = status;
    exit_notice_.close();
    if (found < 0) {
      throw Error{"the command's exit status is lost: this process ignores SIGCHLD or reaps every child"};
    }
  }

  ssize_t read_once() {
    std::array<char, 65536> buffer;
    const ssize_t size = TEMP_FAILURE_RETRY(read(output_.get(), buffer.data(), buffer.size()));
    if (size > 0) {
      options_.on_output({buffer.data(), static_cast<std::size_t>(size)});
    } else {
      output_.close();
    }
    return size;
  }

  /// Reads no more than the pipe holds now: a process outside the group may write for ever.
  void read_what_is_there() {
    int waiting = 0;
    if (!output_ || ioctl(output_.get(), FIONREAD, &waiting) != 0) return;
    while (output_ && waiting > 0) waiting -= static_cast<int>(read_once());
  }

  /// Gives the pipe to a reader that outlives this process, or those who still write would die of SIGPIPE.
  void discard_further_output() {
    pollfd output{output_.get(), POLLIN};
    if (output_ && (poll(&output, 1, 0) <= 0 || (output.revents & POLLHUP) == 0)) {
      reap(spawn({.argv = {"/bin/sh", "-c", "exec 3<&0; cat <&3 &"},
                  .env = {"PATH=/usr/bin:/bin"},
                  .folder = "/",
                  .streams = {output_.get(), -1, -1}}));
    }
    output_.close();
  }

  const ProcessOptions& options_;
  pid_t id_ = 0;
  Descriptor output_;
  Descriptor exit_notice_;
  /// Set once the child has been reaped.
  std::optional<int> status_;
  bool finished_ = false;
};

}  // namespace

Exit run_process(Launch launch, const ProcessOptions& options) {
  return Group{std::move(launch), options}.run();
}

}  // namespace taskwell::command
