#pragma once

#include <functional>
#include <string>

#include "base/net/http.h"

// The one policy for trying a request again, whichever service it goes to.

namespace pathvg::net {

/// The server has answered that it is busy or out of order.
class BusyError : public NetworkError {
 public:
  BusyError(const std::string& message, int64_t retry_after) : NetworkError(message), retry_after_(retry_after) {}
  /// The seconds that the server asks to be left alone; 0 if it does not say.
  [[nodiscard]] int64_t retry_after() const { return retry_after_; }

 private:
  int64_t retry_after_;
};

/// Throws a BusyError for the statuses that are worth another attempt: 408, 429 and 5xx.
void throw_if_busy(const HttpResponse& response, const std::string& message);

struct RetryPolicy {
  int retries = 5;  ///< How many failures in a row are followed by another attempt.
  std::function<bool()> made_progress = [] { return false; };  ///< Asked after each failure; true resets the count.
  const char* advice = "run the command again";                ///< Ends the message once no attempt is left.
};

/// Calls `attempt` until it ends without a NetworkError, or the policy gives up. The pause doubles from a second to a
/// minute, unless the server asks for a longer one.
void with_retries(const RetryPolicy& policy, const std::function<void()>& attempt);

}  // namespace pathvg::net
