#pragma once

#include <functional>
#include <optional>
#include <thread>
#include <vector>

#include "pathvg/core/failure.h"
#include "pathvg/core/progress.h"
#include "rendezvous.h"

namespace pathvg {

/// Tells all ranks why the job ends. The first verdict posted stands.
void post_verdict(c10d::Store& store, const Failure& failure);

/// A collective that waits for a dead rank hangs, or fails without naming it. So each rank's watchdog
/// beats in the store; rank 0's listens to all the others, and theirs to rank 0's.
class Watchdog {
 public:
  /// `end` gets the verdict, on the watchdog's thread, and must end the process.
  Watchdog(Seat seat, const Store& store, std::function<void(const Failure&)> end);

  /// Waits until the watchdog has had time to name a lost rank.
  void await_verdict() const;

 private:
  struct Pulse {
    int rank = 0;
    int64_t beats = 0;
    Stopwatch since_beat = {};
  };

  void watch(const std::stop_token& stop);
  std::optional<Failure> beat_and_listen();
  void listen();

  Seat seat_;
  std::chrono::seconds longest_silence_;
  Store store_;
  std::function<void(const Failure&)> end_;
  std::vector<Pulse> pulses_;
  std::jthread thread_;
};

}  // namespace pathvg
