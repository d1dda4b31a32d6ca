#include "ml/train/schedule.h"

#include <cmath>
#include <limits>
#include <numbers>

#include "base/core/fail.h"

namespace pathvg::train {
namespace {

/// The plan of a run that only the clock ends.
constexpr int64_t unlimited_steps = std::numeric_limits<int>::max();

int64_t steps_asked_for(const TrainOptions& options, int64_t epoch_steps) {
  if (options.epochs == 0 && options.max_steps == 0 && options.max_minutes == 0)
    refuse("epochs and max_steps are both 0; set one, or max_minutes");
  return std::min(options.epochs > 0 ? options.epochs * epoch_steps : unlimited_steps,
                  options.max_steps > 0 ? options.max_steps : unlimited_steps);
}

}  // namespace

Schedule::Schedule(const TrainOptions& options, int64_t rows, int ranks)
    : options_(options),
      global_batch_(int64_t{options.batch_size} * options.accumulate * ranks),
      epoch_steps_(rows / global_batch_),
      planned_steps_(steps_asked_for(options, epoch_steps_)),
      total_steps_(planned_steps_),
      thaw_step_(options.freeze_epochs * epoch_steps_) {
  if (epoch_steps_ == 0)
    refuse("the global batch of {} is more than the {} training rows; lower --batch_size", global_batch_, rows);
}

std::string Schedule::describe_length() const {
  if (options_.max_minutes == 0) return fmt::format("{} steps", planned_steps_);
  if (planned_steps_ == unlimited_steps) return fmt::format("{} minutes", options_.max_minutes);
  return fmt::format("at most {} steps or {} minutes", planned_steps_, options_.max_minutes);
}

double Schedule::rate_factor(int64_t step) const {
  const double warmup = std::min(1.0, static_cast<double>(step + 1) / std::max(options_.warmup_steps, 1));
  if (options_.schedule == Decay::cosine)
    return warmup * (1 + std::cos(std::numbers::pi * static_cast<double>(step) / static_cast<double>(total_steps_))) /
           2;
  // In a run that time has shortened, the drop comes after the same share of the steps as was planned. Without a plan,
  // that share is two thirds, as in the published recipe.
  const bool has_dropped = planned_steps_ == unlimited_steps
                               ? 3 * step >= 2 * total_steps_
                               : step * planned_steps_ / total_steps_ / epoch_steps_ >= options_.lr_drop;
  return has_dropped ? warmup / 10 : warmup;
}

int64_t Schedule::squeezed_thaw_step() const {
  const int64_t planned = options_.freeze_epochs * epoch_steps_;
  return planned_steps_ == unlimited_steps || planned >= planned_steps_ ? planned
                                                                        : planned * total_steps_ / planned_steps_;
}

bool Schedule::logs(int64_t step) const {
  constexpr int64_t rows_of_a_curve = 50;
  constexpr int64_t usual_gap = 50;
  const int64_t gap =
      options_.log_every > 0 ? options_.log_every : std::clamp<int64_t>(total_steps_ / rows_of_a_curve, 1, usual_gap);
  return step % gap == 0 || validates(step);
}

}  // namespace pathvg::train
