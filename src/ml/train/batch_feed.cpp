#include "ml/train/batch_feed.h"

#include "base/core/random.h"

namespace pathvg::train {

std::vector<size_t> BatchFeed::rows_of_step(int64_t step) {
  const int64_t epoch = step / schedule_.epoch_steps();
  const std::scoped_lock lock(mutex_);
  orders_.erase(orders_.begin(), orders_.lower_bound(epoch - 1));
  if (!orders_.contains(epoch)) orders_[epoch] = epoch_order(task_->row_count(), options_.seed, epoch);
  const auto first = orders_[epoch].begin() + step % schedule_.epoch_steps() * schedule_.global_batch();
  return {first, first + schedule_.global_batch()};
}

LoadedBatch BatchFeed::batch(int64_t index) {
  const int64_t step = index / options_.accumulate;
  const int64_t part = index % options_.accumulate * group_.size() + group_.rank();
  const std::vector<size_t> rows = rows_of_step(step);
  return task_->load(std::span(rows).subspan(part * options_.batch_size, options_.batch_size),
                     step / schedule_.epoch_steps());
}

}  // namespace pathvg::train
