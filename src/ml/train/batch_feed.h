#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "ml/dist/group.h"
#include "ml/train/schedule.h"
#include "ml/train/task.h"

namespace pathvg::train {

/// Cuts each epoch's shuffled rows into global batches, and divides each among the ranks and their accumulated batches.
/// So a step sees the same rows however it is divided. Several threads may use it at once.
class BatchFeed {
 public:
  /// The task must outlive the feed.
  BatchFeed(const Task& task, const TrainOptions& options, const Schedule& schedule, dist::Group group)
      : task_(&task), options_(options), schedule_(schedule), group_(std::move(group)) {}

  /// The rows of all ranks in that step.
  std::vector<size_t> rows_of_step(int64_t step);
  /// This rank's batches are counted from 0, `accumulate` of them to a step.
  LoadedBatch batch(int64_t index);

 private:
  const Task* task_;
  TrainOptions options_;
  Schedule schedule_;
  dist::Group group_;
  std::mutex mutex_;
  std::map<int64_t, std::vector<size_t>> orders_;  // The shuffled rows of each epoch that is in use.
};

}  // namespace pathvg::train
