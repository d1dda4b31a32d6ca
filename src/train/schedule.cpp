#include "pathvg/train/schedule.h"

#include <cmath>
#include <numbers>

#include "pathvg/core/fail.h"

namespace pathvg::train {

Schedule::Schedule(const TrainOptions& options, int64_t rows, int ranks)
    : options_(options),
      global_batch_(int64_t{options.batch_size} * options.accumulate * ranks),
      epoch_steps_(rows / global_batch_),
      total_steps_(options.epochs * epoch_steps_) {
  if (epoch_steps_ == 0)
    refuse("the global batch of {} is more than the {} training rows; lower --batch_size", global_batch_, rows);
  if (options.max_steps > 0 && (options.epochs == 0 || options.max_steps < total_steps_))
    total_steps_ = options.max_steps;
  if (total_steps_ == 0) refuse("epochs and max_steps are both 0; set one");
}

double Schedule::rate_factor(int64_t step) const {
  const double warmup = std::min(1.0, static_cast<double>(step + 1) / std::max(options_.warmup_steps, 1));
  if (options_.schedule == Decay::step) return step / epoch_steps_ < options_.lr_drop ? warmup : warmup / 10;
  return warmup * (1 + std::cos(std::numbers::pi * static_cast<double>(step) / static_cast<double>(total_steps_))) / 2;
}

}  // namespace pathvg::train
