#pragma once

#include <algorithm>
#include <cstdint>

#include "ml/train/options.h"

namespace pathvg::train {

/// Says what happens at each step of a run. A step is one update, and `step` counts the updates made before it.
class Schedule {
 public:
  Schedule(const TrainOptions& options, int64_t rows, int ranks);

  [[nodiscard]] int64_t global_batch() const { return global_batch_; }
  [[nodiscard]] int64_t epoch_steps() const { return epoch_steps_; }
  [[nodiscard]] int64_t total_steps() const { return total_steps_; }
  /// The steps that epochs and max_steps ask for. Under max_minutes, the run may have fewer.
  [[nodiscard]] int64_t planned_steps() const { return planned_steps_; }
  /// Squeezes the fall of the learning rates into this many steps, or into the planned ones if they are fewer.
  void end_at(int64_t steps) { total_steps_ = std::min(steps, planned_steps_); }
  /// The first step in which the backbone learns.
  [[nodiscard]] int64_t thaw_step() const { return thaw_step_; }
  /// Where the thaw belongs in a run that end_at has shortened: after the same share of the steps as was planned.
  [[nodiscard]] int64_t squeezed_thaw_step() const;
  void thaw_at(int64_t step) { thaw_step_ = step; }
  /// The number of steps or the time limit, for people.
  [[nodiscard]] std::string describe_length() const;
  /// What the learning rates are multiplied by.
  [[nodiscard]] double rate_factor(int64_t step) const;

  // These say whether to validate, save or log once `step` updates have been made.
  [[nodiscard]] bool validates(int64_t step) const { return ends_epochs(step, options_.val_every); }
  [[nodiscard]] bool saves(int64_t step) const { return ends_epochs(step, options_.checkpoint_step); }
  [[nodiscard]] bool logs(int64_t step) const;

 private:
  [[nodiscard]] bool ends_epochs(int64_t step, int every) const {
    return step % (every * epoch_steps_) == 0 || step == total_steps_;
  }

  TrainOptions options_;
  int64_t global_batch_;
  int64_t epoch_steps_;
  int64_t planned_steps_;
  int64_t total_steps_;
  int64_t thaw_step_;
};

}  // namespace pathvg::train
