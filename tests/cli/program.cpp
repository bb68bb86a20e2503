#include "cli/program.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include <taskwell/text.hpp>

#include "command/linux.hpp"
#include "command/spawn.hpp"

namespace taskwell::command::test {
namespace {

std::string written_to(const Descriptor& file) {
  return contents("/proc/self/fd/" + std::to_string(file.get()));
}

}  // namespace

Child::Child(const Words& argv, const std::filesystem::path& folder, const Words& env, std::string_view input)
    : out_(memory_file("")), err_(memory_file("")) {
  fcntl(err_.get(), F_SETFL, O_APPEND);
  const Descriptor in = memory_file(input);
  Launch launch{.argv = argv, .folder = folder, .streams = {in.get(), out_.get(), err_.get()}};
  for (const std::string& variable : env) launch.env.push_back(variable.c_str());
  pid_ = spawn(launch);
}

Child::~Child() {
  if (status_) return;
  signal(SIGKILL);
  reap(pid_);
}

std::string Child::out() const { return written_to(out_); }
std::string Child::err() const { return written_to(err_); }
void Child::signal(int number) const { kill(pid_, number); }

bool Child::has_exited() {
  if (int status = 0; !status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return status_.has_value();
}

void Child::await_message(std::string_view text) {
  eventually([&] { return has_exited() || has(err(), text); });
  if (!has(err(), text)) throw std::runtime_error{has(err(), text).message()};
}

Outcome Child::wait() {
  if (!eventually([this] { return has_exited(); })) throw std::runtime_error{"the process hangs:\n" + err()};
  return {*status_, out(), err()};
}

std::unique_ptr<Child> Program::start(Words argv, std::string_view input) const {
  std::ranges::replace(argv, std::string{"taskwell"}, std::string{TASKWELL_PROGRAM});
  return std::make_unique<Child>(argv, box.path, env, input);
}

Outcome Program::taskwell(Words arguments, std::string_view input) const {
  arguments.insert(arguments.begin(), "taskwell");
  return start(arguments, input)->wait();
}

std::unique_ptr<Child> Program::serve(const std::string& file, const Words& options, Words launcher) {
  launcher.insert(launcher.end(), {"taskwell", "serve", file, "--listen", "127.0.0.1:0"});
  launcher.insert(launcher.end(), options.begin(), options.end());
  std::unique_ptr<Child> server = start(launcher);
  server->await_message("serving ");
  std::string link = server->err();
  link = link.substr(link.find("http://", link.find("serving ")));
  link = link.substr(0, link.find('\n'));
  url = link.substr(0, link.rfind('/'));
  token = has(link, "token=") ? link.substr(link.find('=') + 1) : "";
  return server;
}

std::string Program::request(const std::string& path, const Words& curl_options) const {
  Words argv{"curl",           "--silent", "--write-out",
             "\n%{http_code}", "--header", "Authorization: Bearer " + token,
             url + path};
  argv.insert(argv.end(), curl_options.begin(), curl_options.end());
  return start(argv)->wait().out;
}

std::string Program::enqueue(Words arguments) const {
  arguments.insert(arguments.begin(), "enqueue");
  const Outcome outcome = taskwell(arguments);
  if (outcome.status != 0) throw std::runtime_error{outcome.err};
  return std::string{trim(outcome.out)};
}

Json Program::ended(const std::string& id) const {
  EXPECT_EQ(taskwell({"logs", id, "--follow"}).status, 0);
  return job(id);
}

Json Program::jobs_of(const std::string& kind) const {
  return taskwell({"jobs", "--kind", kind, "--json"}).json().at("jobs");
}

}  // namespace taskwell::command::test
