#pragma once

#include <functional>
#include <optional>
#include <thread>
#include <vector>

#include "base/core/failure.h"
#include "base/core/progress.h"
#include "ml/dist/rendezvous.h"

namespace pathvg::dist {

/// Tells all ranks why the job ends. Only the first failure that is posted is kept.
void post_failure(c10d::Store& store, const Failure& failure);

/// Detects lost ranks, since a collective that waits for a dead rank hangs, or fails without naming it. Each rank's
/// watchdog sends heartbeats through the store. Rank 0 watches those of all the others, and they watch rank 0's.
class Watchdog {
 public:
  /// `end` is called with the failure that ends the job, on the watchdog's thread, and must end the process.
  Watchdog(RankInfo info, const Store& store, std::function<void(const Failure&)> end);

  /// Sleeps until the watchdog has had time to report a lost rank, in which case the process ends meanwhile.
  void await_failure() const;

 private:
  struct Heartbeat {
    int rank = 0;
    int64_t beats = 0;
    Stopwatch since_beat = {};
  };

  void watch(const std::stop_token& stop);
  std::optional<Failure> exchange_heartbeats();
  void check_heartbeats();

  RankInfo info_;
  std::chrono::seconds longest_silence_;
  Store store_;
  std::function<void(const Failure&)> end_;
  std::vector<Heartbeat> heartbeats_;
  std::jthread thread_;
};

}  // namespace pathvg::dist
