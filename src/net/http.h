#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "pathvg/core/error.h"

namespace pathvg {

/// The server could not be reached, or the transfer broke off.
class NetworkError : public Error {
 public:
  using Error::Error;
};

struct HttpRequest {
  std::string url;
  std::string token;        ///< A bearer token, sent to the url's own host and no other.
  int stall_seconds = 30;   ///< Give up after this long without a byte.
  uint64_t first_byte = 0;  ///< Asks for the rest from here.
};

struct HttpResponse {
  long status = 0;
  std::map<std::string, std::string> headers;  ///< Names in lower case.
  std::string redirect;                        ///< The full address, after a 3xx.

  [[nodiscard]] std::string header(const std::string& name) const;
};

/// A file's path as a part of an address, with everything but its slashes escaped.
std::string escape_url_path(const std::string& path);

/// Follows no redirect.
HttpResponse http_head(const HttpRequest& request);

/// Follows redirects, and hands each piece of the body to `receive` with the response's status.
HttpResponse http_get(const HttpRequest& request, const std::function<void(long, std::string_view)>& receive);

/// Sends JSON, follows no redirect, and allows `stall_seconds` for the whole exchange.
long http_post(const HttpRequest& request, const std::string& json,
               const std::function<void(long, std::string_view)>& receive);

}  // namespace pathvg
