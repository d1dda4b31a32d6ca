#include "ml/train/time_limit.h"

#include <algorithm>

namespace pathvg::train {

TimeLimit::Forecast TimeLimit::forecast(int64_t step, double seconds_since_start) const {
  const double used = earlier_seconds_ + seconds_since_start;
  const double seconds_per_step = seconds_since_start / static_cast<double>(step - first_step_);
  const auto steps_left = static_cast<int64_t>(std::max(0.0, seconds_ - reserved_seconds_ - used) / seconds_per_step);
  return {step + steps_left, steps_left == 0 ? std::max(used, seconds_) : used};
}

}  // namespace pathvg::train
