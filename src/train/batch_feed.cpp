#include "batch_feed.h"

namespace pathvg {

BatchFeed::BatchFeed(const TrainingJob& job, Schedule schedule)
    : job_(&job),
      schedule_(std::move(schedule)),
      collator_(job.model.spec().tokenizer, job.model.spec().input, job.runtime.floats()) {}

std::vector<size_t> BatchFeed::rows_of_step(int64_t step) {
  const int64_t epoch = step / schedule_.epoch_steps();
  const std::scoped_lock lock(mutex_);
  orders_.erase(orders_.begin(), orders_.lower_bound(epoch - 1));
  if (!orders_.contains(epoch)) orders_[epoch] = job_->set.order(epoch);
  const auto first = orders_[epoch].begin() + step % schedule_.epoch_steps() * schedule_.global_batch();
  return {first, first + schedule_.global_batch()};
}

Batch BatchFeed::batch(int64_t index) {
  const TrainOptions& options = job_->options;
  const int64_t step = index / options.accumulate;
  const int64_t share = index % options.accumulate * job_->group.size() + job_->group.rank();
  const std::vector<size_t> rows = rows_of_step(step);
  std::vector<Sample> samples;
  for (const size_t row : std::span(rows).subspan(share * options.batch_size, options.batch_size)) {
    samples.push_back(job_->set.sample(row, step / schedule_.epoch_steps()));
  }
  return collator_(samples);
}

}  // namespace pathvg
