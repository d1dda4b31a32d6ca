#include "retry.h"

#include <thread>

#include "http.h"
#include "pathvg/core/fail.h"
#include "pathvg/core/log.h"

namespace pathvg::net {

void with_retries(const RetryPolicy& policy, const std::function<void()>& attempt) {
  for (int failures = 0;;) {
    try {
      attempt();
      return;
    } catch (const NetworkError& error) {
      failures = policy.made_progress() ? 0 : failures + 1;
      if (failures > policy.retries) fail("{}; {}", error.what(), policy.advice);
      log_warning("{}; trying again", error.what());
      std::this_thread::sleep_for(policy.pause(failures));
    }
  }
}

}  // namespace pathvg::net
