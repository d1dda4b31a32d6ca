#pragma once

#include <functional>
#include <optional>

#include "pathvg/dist/gradient_averager.h"
#include "pathvg/device/runtime.h"
#include "pathvg/train/optimizer.h"

namespace pathvg {

/// The weighted loss, then its L1, GIoU and score terms unweighted.
using LossValues = std::array<double, 4>;

/// One rank's share of the updates: forward, backward, averaging over ranks, optimiser.
class Learner {
 public:
  /// The model must outlive it.
  Learner(Model& model, const TrainOptions& options, const Schedule& schedule, const Runtime& runtime, Group group);

  /// Gets ready for the parameters that learn in `step`, with a pass over `batch` that changes nothing.
  /// So a lack of memory shows now, and gradients are summed in the same order in a resumed run.
  void rehearse(int64_t step, const Batch& batch);
  /// Calls `next_batch` once for each accumulated batch.
  void learn(int64_t step, const std::function<Batch()>& next_batch);
  /// The sums, over the steps since the last call, of the means over ranks. Waits for the device.
  LossValues collect_losses();

  [[nodiscard]] const Optimizer& optimizer() const { return optimizer_; }

 private:
  Tensor forward_and_backward(const Batch& batch, bool is_last);

  Model* model_;
  TrainOptions options_;
  Runtime runtime_;
  Group group_;
  Optimizer optimizer_;
  std::unique_ptr<GradientAverager> averager_;
  Tensor loss_sums_;
};

}  // namespace pathvg
