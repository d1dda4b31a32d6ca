#pragma once

#include <vector>

#include "pathvg/grounding/model.h"
#include "pathvg/train/schedule.h"

namespace pathvg {

/// AdamW with gradient clipping, in fused kernels that never make the host wait for the device.
class Optimizer {
 public:
  /// Freezes what the options leave untrained.
  Optimizer(const Model& model, const TrainOptions& options, Schedule schedule);

  /// Freezes or thaws the parameters as they are in that step, and returns those that learn.
  std::vector<Tensor> select_for(int64_t step);
  /// Uses up the gradients. If they are not finite, this update and all later ones are skipped.
  void update(int64_t step);
  void drop_gradients();

  /// How many updates have been skipped. Waits for the device.
  [[nodiscard]] int64_t skipped() const { return skipped_.item<int64_t>(); }
  /// The moments, by name. They are the optimiser's own tensors.
  [[nodiscard]] const TensorMap& state() const { return state_; }

 private:
  struct Part {
    double rate = 0;
    int64_t first_step = 0;
    std::vector<Tensor> parameters = {};
    std::vector<Tensor> means = {};
    std::vector<Tensor> squares = {};
  };

  [[nodiscard]] Tensor gradient_norm(int64_t step) const;

  TrainOptions options_;
  Schedule schedule_;
  std::vector<Part> parts_;
  TensorMap state_;
  Tensor skipped_;
};

}  // namespace pathvg
