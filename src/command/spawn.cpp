#include "command/spawn.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <string_view>

#include <taskwell/error.hpp>
#include <taskwell/text.hpp>

#include "command/files.hpp"
#include "command/guard.hpp"
#include "command/linux.hpp"

namespace taskwell::command {
namespace {

std::string find_program(const Launch& launch) {
  const std::string& name = launch.argv.front();
  if (name.find('/') != std::string::npos) return name;
  std::string_view folders = "/usr/local/bin:/usr/bin:/bin";
  for (const std::string_view variable : launch.env) {
    if (variable.starts_with("PATH=")) folders = variable.substr(5);
  }
  for (std::size_t start = 0; start <= folders.size();) {
    const std::size_t end = std::min(folders.find(':', start), folders.size());
    const auto candidate = std::filesystem::path{folders.substr(start, end - start)} / name;
    const std::string from_here = launch.folder / candidate;
    struct stat status{};
    if (stat(from_here.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
        access(from_here.c_str(), X_OK) == 0) {
      return candidate;
    }
    start = end + 1;
  }
  const bool looks_like_a_script = name.find(' ') != std::string::npos;
  throw Error{"cannot run " + in_quotes(name) + ": there is no such program in PATH" +
              (looks_like_a_script ? "; each argument must be a string of its own" : "")};
}

/// What a child reports when it cannot become the program.
struct Failure {
  bool in_folder = false;
  int error = 0;
};

/// Shares its parent's memory and locks, so it makes system calls and nothing else.
[[noreturn]] void become_program(const Launch& launch, const char* program, const char* const* argv,
                                 int report) {
  setsid();
  if (launch.record != nullptr) launch.record->set(getpid());
  struct sigaction fresh{};
  fresh.sa_handler = SIG_DFL;
  for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, &fresh, nullptr);
  for (int stream = 0; stream < 3; ++stream) dup2(launch.streams[static_cast<std::size_t>(stream)], stream);
  keep_only_standard_streams();
  Failure failure{.in_folder = !launch.folder.empty() && chdir(launch.folder.c_str()) != 0};
  if (!failure.in_folder) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    execve(program, const_cast<char* const*>(argv), const_cast<char* const*>(launch.env.data()));
  }
  failure.error = errno;
  _exit(write(report, &failure, sizeof failure) > 0 ? 127 : 126);
}

/// posix_spawn would do, except that this process could die between the program's start and the record of
/// its group.
[[gnu::noinline]] pid_t start_child(const Launch& launch, const char* program, const char* const* argv,
                                    int report) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t child = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (child == 0) become_program(launch, program, argv, report);
  const int error = errno;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (child < 0) throw_system_error("start a process", error);
  return child;
}

}  // namespace

pid_t spawn(Launch launch) {
  const std::string program = find_program(launch);
  std::vector<const char*> argv;
  argv.reserve(launch.argv.size() + 1);
  for (const std::string& argument : launch.argv) argv.push_back(argument.c_str());
  argv.push_back(nullptr);
  launch.env.push_back(nullptr);
  Descriptor nothing;
  for (int& stream : launch.streams) {
    if (stream >= 0) continue;
    if (!nothing) nothing = opened(open("/dev/null", O_RDWR | O_CLOEXEC), "open /dev/null");
    stream = nothing.get();
  }

  Pipe report;
  const pid_t child = start_child(launch, program.c_str(), argv.data(), report.writer.get());
  report.writer.close();
  Failure failure;
  if (TEMP_FAILURE_RETRY(read(report.reader.get(), &failure, sizeof failure)) <= 0) return child;
  reap(child);
  if (failure.in_folder) throw_system_error("enter the folder " + launch.folder.string(), failure.error);
  const bool exists = access((launch.folder / program).c_str(), F_OK) == 0;
  if (failure.error == ENOEXEC || (failure.error == ENOENT && exists)) {
    throw Error{"cannot run " + in_quotes(program) +
                ": a script needs a first line such as #!/bin/sh that names a program, and LF line ends"};
  }
  throw_system_error("run " + in_quotes(program), failure.error);
}

void reap(pid_t child) noexcept { TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0)); }

}  // namespace taskwell::command
