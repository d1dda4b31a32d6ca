#pragma once

#include <functional>
#include <optional>

#include "ml/device/runtime.h"
#include "ml/dist/gradient_averager.h"
#include "ml/train/optimizer.h"

namespace pathvg::train {

/// One rank's part of a training step: the forward and backward passes, averaging over the ranks, and the update.
class Learner {
 public:
  /// The task must outlive it.
  Learner(const Task& task, const TrainOptions& options, const Schedule& schedule, const device::Runtime& runtime,
          dist::Group group);

  /// Prepares to train the parameters that learn in `step`, with a trial pass over `batch` that leaves the model
  /// unchanged. The pass shows a lack of memory early. It also settles the order in which the ranks sum their
  /// gradients, so that a resumed run sums them in the same order.
  void warm_up(int64_t step, const LoadedBatch& batch);
  /// Makes one update, and calls `next_batch` once for each accumulated batch.
  void learn(int64_t step, const std::function<LoadedBatch()>& next_batch);
  /// Takes the learning rates from this schedule from now on.
  void reschedule(const Schedule& schedule) { optimizer_.reschedule(schedule); }
  /// Returns each loss, averaged over the ranks and summed over the steps since the last call. Every rank must call it,
  /// and it waits for the device.
  std::vector<double> collect_losses();

  [[nodiscard]] const Optimizer& optimizer() const { return optimizer_; }

 private:
  Tensor forward_and_backward(const LoadedBatch& batch, bool is_last);

  torch::nn::Module* model_;
  TrainOptions options_;
  device::Runtime runtime_;
  dist::Group group_;
  Optimizer optimizer_;
  std::unique_ptr<dist::GradientAverager> averager_;
  Tensor loss_sums_;
};

}  // namespace pathvg::train
