#include "http/site.hpp"

#include <fstream>

#include "http/routing.hpp"

namespace taskwell::http::test {
namespace {

bool has_type(const Json& value, const Json& type) {
  if (type.is_array()) return has_type(value, type[0]) || has_type(value, type[1]);
  return type == "integer" ? value.is_number_integer() : type == value.type_name();
}

/// With references followed, and the parts of `allOf` joined.
Json flatten(const Json& schema) {
  if (schema.contains("$ref")) {
    return flatten(openapi().at(Json::json_pointer{schema["$ref"].get<std::string>().substr(1)}));
  }
  if (!schema.contains("allOf")) return schema;
  Json joined = flatten(schema["allOf"][0]);
  joined["properties"].update(schema["allOf"][1]["properties"]);
  for (const Json& name : schema["allOf"][1]["required"]) joined["required"].push_back(name);
  return joined;
}

/// Empty when there is none.
std::string find_fault(const Json& value, const Json& given) {
  const Json schema = flatten(given);
  if (const auto choices = schema.find("oneOf"); choices != schema.end()) {
    const std::string first = find_fault(value, choices->front());
    return first.empty() || find_fault(value, choices->back()).empty() ? "" : first;
  }
  if (const auto allowed = schema.find("enum"); allowed != schema.end()) {
    return std::find(allowed->begin(), allowed->end(), value) == allowed->end() ? " is " + value.dump() : "";
  }
  if (schema.contains("type") && !has_type(value, schema["type"])) return " is " + value.dump();
  if (value.is_array() && schema.contains("items")) {
    for (std::size_t i = 0; i < std::min<std::size_t>(value.size(), 20); ++i) {
      if (const std::string fault = find_fault(value[i], schema["items"]); !fault.empty())
        return "[]" + fault;
    }
  }
  if (!value.is_object() || !schema.contains("properties")) return {};
  for (const Json& name : schema.value("required", Json::array())) {
    if (!value.contains(name.get<std::string>())) return " lacks " + name.dump();
  }
  for (const auto& [name, member] : value.items()) {
    if (!schema["properties"].contains(name)) return " has the undocumented " + name;
    const std::string fault = find_fault(member, schema["properties"][name]);
    if (!fault.empty()) return ("." + name).append(fault);
  }
  return {};
}

void check_documented(const Request& request, const Response& response) {
  if (response.status >= 400) return check_schema(json(response), {{"$ref", "#/components/schemas/Problem"}});
  std::vector<std::string> arguments;
  const Route& route = find_route(request.method, parse_target(request.target), arguments);
  const Json& documented = openapi().at("paths").at(route.path).at(lower(route.method)).at("responses");
  const Json& expected = documented.at(std::to_string(response.status == 206 ? 200 : response.status));
  if (response.header("Content-Type") == "application/json") {
    check_schema(json(response), expected.at("content").at("application/json").at("schema"));
  }
}

struct Terms {
  int a = 0;
  int b = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Terms, a, b)

}  // namespace

Headers with(Headers headers, const std::string& name, const std::string& value) {
  headers.emplace_back(name, value);
  return headers;
}

Access everyone() {
  return {.token = "admin-token",
          .read_only_token = "viewer-token",
          .authenticate = [](const Request& request) -> std::optional<Caller> {
            if (request.header("X-User").empty()) return std::nullopt;
            return Caller{.name = std::string{request.header("X-User")}, .kinds = {"echo", "steps", "file"}};
          }};
}

Json json(const Response& response) { return Json::parse(response.body); }

::testing::AssertionResult refused(const Response& response, int status, std::string_view words) {
  if (response.status == status && response.header("Content-Type") == "application/problem+json" &&
      json(response)["detail"].get<std::string>().find(words) != std::string::npos) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << response.status << " " << response.body.substr(0, 500);
}

const Json& openapi() {
  static const Json document = Json::parse(std::ifstream{"src/http/openapi.json"});
  return document;
}

void check_schema(const Json& value, const Json& schema) {
  const std::string fault = find_fault(value, schema);
  EXPECT_TRUE(fault.empty()) << "answer" << fault;
}

std::string file_content(std::size_t size) {
  std::string bytes(size, '\0');
  for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<char>(i % 251);
  return bytes;
}

Site::Site() {
  jobs.handle(Kind<Json, Json>{"echo"}, [](Context& ctx, Json args) {
    ctx.log(args.dump());
    if (args.contains("fail")) throw std::runtime_error{args["fail"].get<std::string>()};
    return args;
  });
  jobs.handle(Kind<Json, void>{"steps"}, [this](Context& ctx, const Json& /*args*/) {
    ctx.set_total(3);
    while (ctx.done() < 3 && ctx.sleep_for(2ms)) {
      if (ctx.done() >= allowed_steps) continue;
      ctx.log("step " + std::to_string(ctx.done() + 1));
      ctx.advance(1, "step " + std::to_string(ctx.done() + 1));
    }
  });
  jobs.handle(Kind<Json, void>{"file"}, [](Context& ctx, const Json& args) {
    std::ofstream{ctx.output_file("out put.bin"), std::ios::binary} << file_content(args["size"]);
  });
  jobs.handle(Kind<Terms, int>{"add"}, [](Context& /*ctx*/, Terms terms) { return terms.a + terms.b; },
              {.pool = runtime.pool("cpu", {.limit = 2}), .description = "Adds."});
  jobs.start();
}

Response Site::call(const std::string& method, const std::string& path, const std::string& body,
                    const Headers& headers) {
  const Request request{method, "/api/v1" + path, headers, body};
  SCOPED_TRACE(method + " " + path);
  Response response = router->handle(request);
  check_documented(request, response);
  return response;
}

Json Site::get(const std::string& path, const Headers& headers) {
  const Response response = call("GET", path, {}, headers);
  EXPECT_EQ(response.status, 200) << path << ": " << response.body;
  return json(response);
}

std::string Site::start(const std::string& job, const Headers& headers) {
  const Response response = call("POST", "/jobs", job, headers);
  if (response.status != 202) throw std::runtime_error{response.body};
  return json(response)["id"];
}

Json Site::finished(const std::string& id, const Headers& headers) {
  Json job = get("/jobs/" + id, with(headers, "Prefer", "wait=30"));
  EXPECT_EQ(job["done"], true) << job;
  return job;
}

}  // namespace taskwell::http::test
