#include "pathvg/train/learner.h"

#include "pathvg/core/fail.h"
#include "pathvg/core/random.h"

namespace pathvg {

Learner::Learner(Model& model, const TrainOptions& options, const Schedule& schedule, const Runtime& runtime,
                 Group group)
    : model_(&model),
      options_(options),
      runtime_(runtime),
      group_(std::move(group)),
      optimizer_(model, options, schedule),
      loss_sums_(at::zeros({4}, runtime.floats().dtype(at::kDouble))) {
  model.set_averaging({options.freeze_prototypes, [ranks = group_](Tensor& tensor) { ranks.sum(tensor); }});
}

void Learner::rehearse(int64_t step, const Batch& batch) {
  averager_.reset();
  const std::vector<Tensor> buffers = model_->buffers();
  std::vector<Tensor> before;
  before.reserve(buffers.size());
  for (const Tensor& buffer : buffers) before.push_back(buffer.clone());
  try {
    averager_ = std::make_unique<GradientAverager>(group_, optimizer_.select_for(step));
    // Accumulation holds gradients and activations at once.
    if (options_.accumulate > 1) forward_and_backward(batch, false);
    forward_and_backward(batch, true);
  } catch (const c10::OutOfMemoryError&) {
    refuse(
        "a batch of {} does not fit in the memory of {}; halve --batch_size and double --accumulate, which keeps the "
        "global batch",
        options_.batch_size, runtime_.device.str());
  }
  optimizer_.drop_gradients();
  averager_->settle_buckets();
  for (size_t index = 0; index < buffers.size(); ++index) buffers[index].copy_(before[index]);
}

void Learner::learn(int64_t step, const std::function<Batch()>& next_batch) {
  for (int part = 0; part < options_.accumulate; ++part) {
    // Seeded afresh, so that there is no generator to save.
    seed_device(runtime_.device,
                Random(options_.seed, Stream::dropout, step, part * group_.size() + group_.rank()).bits());
    loss_sums_.add_(forward_and_backward(next_batch(), part + 1 == options_.accumulate));
  }
  optimizer_.update(step);
}

Tensor Learner::forward_and_backward(const Batch& batch, bool is_last) {
  if (!model_->is_training()) model_->train();
  Grounding grounding;
  {
    const Autocast cast(runtime_.device, runtime_.bfloat16);
    grounding = model_->forward(batch);
  }
  auto [l1, giou, score] = model_->loss(grounding, batch.targets);
  if (options_.attention_loss_coef > 0 && grounding.attention.defined())
    score = score + options_.attention_loss_coef * attention_loss(grounding, batch.targets);
  const Tensor loss = options_.bbox_loss_coef * l1 + options_.giou_loss_coef * giou + score;
  // Zero times a loss that is not finite is NaN, which the gradients then carry to every rank.
  averager_->backward(loss, (loss.detach() * 0 + 1) / options_.accumulate, is_last);
  return at::stack({loss.detach(), l1.detach(), giou.detach(), score.detach()});
}

LossValues Learner::collect_losses() {
  group_.sum(loss_sums_);
  const Tensor means = (loss_sums_ / (options_.accumulate * group_.size())).cpu();
  loss_sums_.zero_();
  LossValues values{};
  std::copy_n(means.data_ptr<double>(), values.size(), values.begin());
  return values;
}

}  // namespace pathvg
