#include <taskwell/task_params.hpp>

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include <taskwell/error.hpp>
#include <taskwell/text.hpp>

namespace taskwell {
namespace {

std::string demangled(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> name{
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free};
  return name ? name.get() : type.name();
}

std::string name_of(const std::type_info& type) {
  const std::string spelled_out = demangled(typeid(std::string));
  std::string name = demangled(type);
  for (std::size_t at = 0; (at = name.find(spelled_out, at)) != std::string::npos; ++at) {
    name.replace(at, spelled_out.size(), "std::string");
  }
  return name;
}

}  // namespace

void TaskParams::put(std::string_view key, std::any value) {
  for (auto& [known, stored] : values_) {
    if (known == key) return stored.swap(value);
  }
  values_.emplace_back(key, std::move(value));
}

const std::any* TaskParams::find(std::string_view key) const noexcept {
  for (const auto& [known, stored] : values_) {
    if (known == key) return &stored;
  }
  return nullptr;
}

const std::any& TaskParams::checked(std::string_view key, const std::type_info& type) const {
  const std::any* const value = find(key);
  if (value == nullptr) {
    std::vector<std::string> keys;
    keys.reserve(values_.size());
    for (const auto& entry : values_) keys.push_back(entry.first);
    throw NotFound{"no parameter is named " + in_quotes(key) + did_you_mean(key, keys)};
  }
  if (value->type() != type) {
    throw InvalidArgument{"parameter " + in_quotes(key) + " holds " + name_of(value->type()) + ", not " +
                          name_of(type)};
  }
  return *value;
}

}  // namespace taskwell
