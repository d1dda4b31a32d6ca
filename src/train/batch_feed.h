#pragma once

#include <map>
#include <mutex>

#include "pathvg/pipeline/batch.h"
#include "pathvg/train/schedule.h"
#include "pathvg/train/trainer.h"

namespace pathvg {

/// Cuts each epoch's order into global batches, and those into the ranks' and accumulated batches, so that a
/// step sees the same rows however it is divided. Several threads may use it at once.
class BatchFeed {
 public:
  BatchFeed(const TrainingJob& job, Schedule schedule);

  /// Of all ranks.
  std::vector<size_t> rows_of_step(int64_t step);
  /// This rank's batches are counted from 0, `accumulate` of them to a step.
  Batch batch(int64_t index);

 private:
  const TrainingJob* job_;
  Schedule schedule_;
  Collator collator_;
  std::mutex mutex_;
  std::map<int64_t, std::vector<size_t>> orders_;  // Of the epochs in use.
};

}  // namespace pathvg
