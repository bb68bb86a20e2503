#include "http/wire.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <stdexcept>
#include <thread>

#include "http/syntax.hpp"

namespace taskwell::http::test {
namespace {

using namespace std::chrono_literals;

sockaddr_in loopback(int port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

/// False at the end of the input.
bool read_into(std::string& text, int descriptor, std::size_t most) {
  pollfd readable{.fd = descriptor, .events = POLLIN};
  if (poll(&readable, 1, 60'000) == 0) throw std::runtime_error{"nothing came after: " + text.substr(0, 500)};
  std::array<char, 65536> bytes;
  const ssize_t count = read(descriptor, bytes.data(), std::min(most, bytes.size()));
  if (count > 0) text.append(bytes.data(), count);
  return count > 0;
}

}  // namespace

Wire::Wire(int port) : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)), port_(port) {
  const sockaddr_in address = loopback(port);
  if (connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    close(socket_);
    throw std::runtime_error{"cannot connect"};
  }
}

Wire::~Wire() { close(socket_); }

Wire& Wire::send(std::string_view bytes) {
  // A failure shows in what is received.
  ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  return *this;
}

Response Wire::ask(const Request& request) {
  std::string text = request.method + " " + request.target + " HTTP/1.1\r\n";
  if (request.header("Host").empty()) text += "Host: 127.0.0.1:" + std::to_string(port_) + "\r\n";
  for (const auto& [name, value] : request.headers)
    text.append(name).append(": ").append(value).append("\r\n");
  if (request.method != "GET") text += "Content-Length: " + std::to_string(request.body.size()) + "\r\n";
  return send(text + "\r\n" + request.body).receive(request.method == "HEAD");
}

Response Wire::receive(bool head_only) {
  const std::string head = read_through("\r\n\r\n");
  Response response{.status = std::stoi(head.substr(9, 3))};
  for (const std::string_view line : split(head, '\n')) {
    if (const std::size_t colon = line.find(": "); colon != std::string_view::npos) {
      response.headers.emplace_back(line.substr(0, colon), line.substr(colon + 2));
    }
  }
  const std::size_t length = head_only ? 0 : parse_count(response.header("Content-Length")).value_or(0);
  while (input_.size() < length) {
    if (!read_more()) throw std::runtime_error{"the body was cut short"};
  }
  response.body = input_.substr(0, length);
  input_.erase(0, length);
  return response;
}

std::string Wire::read_through(std::string_view marker) {
  while (input_.find(marker) == std::string::npos) {
    if (!read_more()) throw std::runtime_error{"the connection closed after: " + input_.substr(0, 500)};
  }
  std::string text = input_.substr(0, input_.find(marker) + marker.size());
  input_.erase(0, text.size());
  return text;
}

std::string Wire::read_to_end() {
  while (read_more()) {
  }
  return std::exchange(input_, {});
}

bool Wire::read_more() { return read_into(input_, socket_, 65536); }

int free_port() {
  const int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  if (bind(probe, reinterpret_cast<sockaddr*>(&address), size) != 0) throw std::runtime_error{"no free port"};
  getsockname(probe, reinterpret_cast<sockaddr*>(&address), &size);
  close(probe);
  return ntohs(address.sin_port);
}

TempFolder::TempFolder() {
  std::string name = std::filesystem::temp_directory_path() / "taskwell-http-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error{"cannot make " + name};
  path_ = name;
}

TempFolder::~TempFolder() { std::filesystem::remove_all(path_); }

std::string TempFolder::write(const std::string& name, std::string_view content) const {
  std::filesystem::create_directories((path_ / name).parent_path());
  std::ofstream{path_ / name, std::ios::binary} << content;
  return path_ / name;
}

Process::Process(const std::vector<std::string>& command, const std::string& folder) {
  std::vector<char*> arguments(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = const_cast<char*>(command[i].c_str());
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::runtime_error{"no pipe"};
  pid_ = fork();
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(ends[1], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    if (chdir(folder.c_str()) == 0) execvp(arguments[0], arguments.data());
    _exit(127);
  }
  close(ends[1]);
  output_ = ends[0];
}

Process::~Process() {
  if (pid_ > 0) end(SIGKILL);
  close(output_);
}

std::string Process::read_line() {
  std::string line;
  while (!line.ends_with('\n') && read_into(line, output_, 1)) {
  }
  return line;
}

std::string Process::read_to_end() {
  std::string text;
  while (read_into(text, output_, 65536)) {
  }
  return text;
}

int Process::end(int signal) {
  if (pid_ <= 0) throw std::logic_error{"the process is not running"};
  if (signal != 0) kill(pid_, signal);
  int status = 0;
  eventually([&] { return waitpid(pid_, &status, WNOHANG) == pid_; });
  pid_ = 0;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void eventually(const std::function<bool()>& condition) {
  const auto limit = std::chrono::steady_clock::now() + 60s;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > limit) throw std::runtime_error{"the condition never held"};
    std::this_thread::sleep_for(5ms);
  }
}

}  // namespace taskwell::http::test
