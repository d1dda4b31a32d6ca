#pragma once

#include <cstdint>

#include "base/core/progress.h"
#include "ml/train/state.h"

namespace pathvg::train {

/// Works out how many steps fit into max_minutes. It goes by the mean pace since it was made, with validations and
/// saves included. So the share of the steps that is done stays close to the share of the time that is used, even where
/// the pace changes, as it does when the backbone starts to learn.
class TimeLimit {
 public:
  /// `start` says how many steps and seconds the run had used before this process.
  TimeLimit(double minutes, const TrainingState& start)
      : seconds_(60 * minutes), earlier_seconds_(start.seconds), first_step_(start.step) {}

  struct Forecast {
    int64_t total_steps = 0;
    /// Once no further step fits, this is at least the limit, so that the same command finds the run finished.
    double seconds_used = 0;
  };

  /// `step` counts the updates made so far, of which this process has made at least one.
  [[nodiscard]] Forecast forecast(int64_t step) const { return forecast(step, since_start_.seconds()); }
  [[nodiscard]] Forecast forecast(int64_t step, double seconds_since_start) const;
  /// Keeps this much of the time for the last validation.
  void reserve(double seconds) { reserved_seconds_ = seconds; }

 private:
  double seconds_;
  double earlier_seconds_;
  int64_t first_step_;
  double reserved_seconds_ = 0;
  Stopwatch since_start_;
};

}  // namespace pathvg::train
