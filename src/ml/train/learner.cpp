#include "ml/train/learner.h"

#include "base/core/fail.h"
#include "base/core/random.h"

namespace pathvg::train {

Learner::Learner(const Task& task, const TrainOptions& options, const Schedule& schedule,
                 const device::Runtime& runtime, dist::Group group)
    : model_(&task.model()),
      options_(options),
      runtime_(runtime),
      group_(std::move(group)),
      optimizer_(task.parameter_groups(), options, schedule),
      loss_sums_(at::zeros({std::ssize(task.loss_names())}, runtime.floats().dtype(at::kDouble))) {}

void Learner::warm_up(int64_t step, const LoadedBatch& batch) {
  averager_.reset();
  // A training pass changes buffers such as running averages, so they are saved here and restored at the end.
  const std::vector<Tensor> buffers = model_->buffers();
  std::vector<Tensor> before;
  before.reserve(buffers.size());
  for (const Tensor& buffer : buffers) before.push_back(buffer.clone());
  try {
    averager_ = std::make_unique<dist::GradientAverager>(group_, optimizer_.select_for(step));
    // With accumulation, a pass runs while the earlier pass's gradients are in memory, so the trial does that too.
    if (options_.accumulate > 1) forward_and_backward(batch, false);
    forward_and_backward(batch, true);
  } catch (const c10::OutOfMemoryError&) {
    refuse(
        "a batch of {} does not fit in the memory of {}; halve --batch_size and double --accumulate, which keeps the "
        "global batch",
        options_.batch_size, runtime_.device.str());
  }
  optimizer_.drop_gradients();
  averager_->rebuild_buckets();
  for (size_t index = 0; index < buffers.size(); ++index) buffers[index].copy_(before[index]);
}

void Learner::learn(int64_t step, const std::function<LoadedBatch()>& next_batch) {
  for (int part = 0; part < options_.accumulate; ++part) {
    // Dropout is seeded from the step and the batch, so that a checkpoint need not store a generator's state.
    device::seed_device(runtime_.device,
                        Random(options_.seed, Stream::dropout, step, part * group_.size() + group_.rank()).bits());
    loss_sums_.add_(forward_and_backward(next_batch(), part + 1 == options_.accumulate));
  }
  optimizer_.update(step);
}

Tensor Learner::forward_and_backward(const LoadedBatch& batch, bool is_last) {
  if (!model_->is_training()) model_->train();
  std::vector<Tensor> losses = batch();
  // The gradient starts from 1 / accumulate. Adding zero times the loss makes that NaN if the loss is not finite, and
  // the averaged gradients then tell every rank to skip the update, without the host waiting for the device.
  averager_->backward(losses[0], (losses[0].detach() * 0 + 1) / options_.accumulate, is_last);
  for (Tensor& loss : losses) loss = loss.detach();
  return at::stack(losses);
}

std::vector<double> Learner::collect_losses() {
  group_.sum(loss_sums_);
  const Tensor means = (loss_sums_ / (options_.accumulate * group_.size())).cpu();
  loss_sums_.zero_();
  return {means.data_ptr<double>(), means.data_ptr<double>() + means.numel()};
}

}  // namespace pathvg::train
