// A shop with its own web server and its own login. Customers place an order with one quick request,
// follow it, and download the receipt; see public/order.js for the browser's side.

#include <array>
#include <csignal>
#include <fstream>
#include <iostream>
#include <map>
#include <random>
#include <thread>

#include <taskwell/taskwell.hpp>

#include "mount.hpp"

namespace tw = taskwell;
using namespace std::chrono_literals;

struct Order {
  std::string item = "Desk lamp";
  int quantity = 1;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Order, item, quantity)

struct Receipt {
  std::string order;
  int total = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Receipt, order, total)

namespace {

constexpr tw::Kind<Order, Receipt> purchase_order{"purchase-order"};

/// Its message reaches the customer at once, as the answer to the request.
void check_order(const Order& order) {
  if (order.quantity < 1 || order.quantity > 100) throw tw::InvalidArgument{"order from 1 to 100 items"};
}

Receipt place_order(tw::Context& ctx, const Order& order) {
  constexpr std::array steps{"Checking the order", "Reserving stock", "Charging the account",
                             "Booking delivery", "Writing the receipt"};
  ctx.set_total(steps.size());
  for (const char* step : steps) {
    ctx.advance(0, step);
    if (!ctx.sleep_for(1s)) return {};
    ctx.advance(1);
  }
  Receipt receipt{"PO-" + ctx.job_id().str(), 25 * order.quantity};
  std::ofstream file{ctx.output_file("receipt.txt")};
  file << "Order " << receipt.order << '\n'
       << order.quantity << " x " << order.item << '\n'
       << "Total: " << receipt.total << '\n';
  if (!file.flush()) throw std::runtime_error{"cannot write the receipt"};
  return receipt;
}

// A stand-in for the shop's login: each browser gets a random name in a cookie. A real one would look
// up a session here.

void greet_new_customer(const httplib::Request& request, httplib::Response& response) {
  if (request.path != "/" || request.get_header_value("Cookie").find("customer=") != std::string::npos)
    return;
  std::random_device random;
  const std::string name = std::to_string(random()) + "-" + std::to_string(random());
  response.set_header("Set-Cookie", "customer=" + name + "; HttpOnly; SameSite=Lax");
}

std::optional<tw::http::Caller> find_customer(const tw::http::Request& request) {
  const std::string name{request.cookie("customer")};
  if (name.empty()) return std::nullopt;
  return tw::http::Caller{.name = name, .role = tw::http::Role::user, .kinds = {"purchase-order"}};
}

void run(const std::string& db, const std::string& host, int port) {
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);

  tw::Runtime runtime;
  tw::Scheduler jobs{runtime, db};
  jobs.handle(purchase_order, place_order, {.check = check_order});
  jobs.start();

  constexpr std::size_t max_body = 64 * 1024;
  tw::http::Router router{jobs,
                          {.prefix = "/taskwell",
                           .access = {.authenticate = find_customer},
                           .max_body = max_body,
                           .max_streams = 48}};

  httplib::Server server;
  server.new_task_queue = [] { return new httplib::ThreadPool{64}; };
  server.set_payload_max_length(max_body).set_keep_alive_timeout(1);
  server.set_mount_point("/", PUBLIC_FOLDER);
  server.set_file_request_handler(greet_new_customer);
  mount(server, "/taskwell", router);

  if (port == 0) {
    port = server.bind_to_any_port(host);
  } else if (!server.bind_to_port(host, port)) {
    port = -1;
  }
  if (port < 0) throw std::runtime_error{"cannot listen there"};
  const std::jthread serving{[&] { server.listen_after_bind(); }};
  while (!server.is_running()) std::this_thread::yield();
  std::cout << "The shop is at http://" << host << ':' << port << "/\n" << std::flush;

  int received = 0;
  sigwait(&stop_signals, &received);
  router.close();
  server.stop();
}

}  // namespace

int main(int argc, char** argv) {
  try {
    std::map<std::string, std::string> options{{"--db", "orders.db"}, {"--listen", "127.0.0.1:8081"}};
    for (int i = 1; i < argc; i += 2) {
      if (i + 1 == argc || !options.contains(argv[i]))
        throw std::runtime_error{"takes --db PATH and --listen HOST:PORT"};
      options[argv[i]] = argv[i + 1];
    }
    const std::string& listen = options["--listen"];
    const std::size_t colon = listen.rfind(':');
    run(options["--db"], listen.substr(0, colon), std::stoi(listen.substr(colon + 1)));
  } catch (const std::exception& error) {
    std::cerr << "taskwell-example-orders: " << error.what() << '\n';
    return 1;
  }
}
