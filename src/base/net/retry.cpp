#include "base/net/retry.h"

#include <chrono>
#include <thread>

#include "base/core/fail.h"
#include "base/core/log.h"

namespace pathvg::net {
namespace {

constexpr int64_t longest_pause_seconds = 60;
constexpr int64_t longest_asked_pause_seconds = 600;

/// Hugging Face sends no Retry-After, but a header such as RateLimit: "resolvers";r=0;t=55, where t is in seconds.
int64_t pause_asked_by(const HttpResponse& response) {
  const std::string limit = response.header("ratelimit");
  const size_t seconds = limit.find(";t=");
  if (response.retry_after > 0 || response.status != 429 || seconds == std::string::npos) return response.retry_after;
  return std::strtoll(limit.c_str() + seconds + 3, nullptr, 10);
}

void pause_for(int64_t seconds) {
  for (int64_t tenth = 0; tenth < 10 * seconds; ++tenth) {
    stop_if_asked();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

}  // namespace

void throw_if_busy(const HttpResponse& response, const std::string& message) {
  if (response.status == 408 || response.status == 429 || response.status >= 500)
    throw BusyError(message, pause_asked_by(response));
}

void with_retries(const RetryPolicy& policy, const std::function<void()>& attempt) {
  for (int failures = 0;;) {
    try {
      attempt();
      return;
    } catch (const NetworkError& error) {
      failures = policy.made_progress() ? 0 : failures + 1;
      const auto* busy = dynamic_cast<const BusyError*>(&error);
      const int64_t asked = busy == nullptr ? 0 : busy->retry_after();
      if (asked > longest_asked_pause_seconds)
        fail("{}; the server asks for a pause of {} s; {}", error.what(), asked, policy.advice);
      if (failures > policy.retries) fail("{}; {}", error.what(), policy.advice);
      const int64_t seconds =
          std::max(asked, std::min(longest_pause_seconds, (int64_t{1} << std::min(failures, 8)) / 2));
      log_warning("{}; trying again in {} s", error.what(), seconds);
      pause_for(seconds);
    }
  }
}

}  // namespace pathvg::net
