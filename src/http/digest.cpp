#include "http/digest.hpp"

#include <random>

#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/uuid_io.hpp>

namespace taskwell::http {

std::string digest(std::string_view bytes) {
  return to_string(boost::uuids::name_generator_sha1{boost::uuids::ns::oid()}(bytes.data(), bytes.size()));
}

std::string random_token() {
  std::random_device source{"/dev/urandom"};
  std::string token(32, '0');
  for (char& digit : token) digit = "0123456789abcdef"[source() % 16];
  return token;
}

}  // namespace taskwell::http
