#include "cli/signals.hpp"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "command/files.hpp"

namespace taskwell::cli {
namespace {

int wait_for(const sigset_t& signals) {
  int signal = 0;
  sigwait(&signals, &signal);
  return signal;
}

[[noreturn]] void act_as_init(pid_t server, sigset_t signals) {
  sigaddset(&signals, SIGCHLD);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  while (true) {
    int status = 0;
    for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (child == server) _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    }
    if (const int signal = wait_for(signals); signal != SIGCHLD) kill(server, signal);
  }
}

}  // namespace

ServerSignals::ServerSignals() {
  sigemptyset(&signals_);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&signals_, signal);
  sigprocmask(SIG_BLOCK, &signals_, nullptr);
  // A parent may have left SIGCHLD ignored, which would lose every exit status.
  std::signal(SIGCHLD, SIG_DFL);
  std::signal(SIGPIPE, SIG_IGN);
  if (getpid() != 1) return;
  const pid_t server = fork();
  if (server < 0) command::throw_system_error("start a process", errno);
  if (server > 0) act_as_init(server, signals_);
  // Else a Ctrl-C would come twice, from the terminal and from the parent, and cut the drain short.
  setsid();
}

int ServerSignals::next() const { return wait_for(signals_); }

bool ServerSignals::await_stop(const std::stop_token& give_up) const {
  const std::stop_callback wake{give_up, [waiter = pthread_self()] { pthread_kill(waiter, SIGHUP); }};
  while (!give_up.stop_requested()) {
    if (next() != SIGHUP) return true;
  }
  return false;
}

}  // namespace taskwell::cli
