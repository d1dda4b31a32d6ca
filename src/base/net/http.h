#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "base/core/strings.h"
#include "pathvg/core/error.h"

namespace pathvg::net {

/// The server could not be reached, or the transfer broke off.
class NetworkError : public Error {
 public:
  using Error::Error;
};

struct HttpRequest {
  std::string url;
  std::string token;        ///< A bearer token, sent to the url's own host and no other.
  int stall_seconds = 30;   ///< Give up after this long without a byte.
  uint64_t first_byte = 0;  ///< If above 0, only the bytes from this offset on are requested.

  /// The address for a message.
  [[nodiscard]] std::string shown() const { return without_credentials(url); }
};

struct HttpResponse {
  long status = 0;
  std::map<std::string, std::string> headers;  ///< The names are in lower case.
  std::string redirect;                        ///< The full URL that a 3xx response points to.

  int64_t retry_after = 0;  ///< The seconds that a Retry-After header asks for, whether as a number or as a date.

  [[nodiscard]] std::string header(const std::string& name) const;
};

/// Sends a HEAD request, and follows no redirect.
HttpResponse http_head(const HttpRequest& request);

/// Follows redirects, and hands each piece of the body to `receive` with the response's status.
HttpResponse http_get(const HttpRequest& request, const std::function<void(long, std::string_view)>& receive);

/// Sends JSON, follows no redirect, and allows `stall_seconds` for the whole exchange.
HttpResponse http_post(const HttpRequest& request, const std::string& json,
                       const std::function<void(long, std::string_view)>& receive);

}  // namespace pathvg::net
