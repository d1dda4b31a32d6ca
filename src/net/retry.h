#pragma once

#include <chrono>
#include <functional>

namespace pathvg::net {

struct RetryPolicy {
  int retries = 0;  ///< How many failures in a row are followed by another attempt.
  std::function<std::chrono::milliseconds(int)>
      pause;  ///< Gives the wait before the next attempt, from the number of failures in a row.
  std::function<bool()> made_progress = [] { return false; };  ///< Asked after each failure; true resets the count.
  const char* advice = "";                                     ///< Ends the message once no attempt is left.
};

/// Calls `attempt` until it ends without a NetworkError, or the policy gives up.
void with_retries(const RetryPolicy& policy, const std::function<void()>& attempt);

}  // namespace pathvg::net
