#pragma once

#include <vector>

#include "ml/train/schedule.h"
#include "ml/train/task.h"

namespace pathvg::train {

/// AdamW or Muon, with gradient clipping. It never makes the host wait for the device.
class Optimizer {
 public:
  /// Freezes the groups whose rate is 0.
  Optimizer(const std::vector<ParameterGroup>& groups, const TrainOptions& options, Schedule schedule);

  /// Freezes or unfreezes each parameter as the schedule says for `step`, and returns those that learn.
  std::vector<Tensor> select_for(int64_t step);
  /// Applies the gradients and clears them. If they are not finite, this update and all later ones are skipped.
  void update(int64_t step);
  void drop_gradients();
  void reschedule(const Schedule& schedule);

  /// How many updates have been skipped. Waits for the device.
  [[nodiscard]] int64_t skipped() const { return skipped_.item<int64_t>(); }
  /// Adam's moments, by name. They are the optimiser's own tensors, so writing to them restores its state.
  [[nodiscard]] const TensorMap& state() const { return state_; }

 private:
  /// A parameter group, with Adam's first moments (`means`) and second moments (`squares`). Muon has only the first.
  struct Part {
    double rate = 0;
    bool starts_frozen = false;
    bool uses_muon = false;
    int64_t first_step = 0;
    std::vector<Tensor> parameters = {};
    std::vector<Tensor> means = {};
    std::vector<Tensor> squares = {};
  };

  void update_by_muon(const Part& part, double rate, const std::optional<Tensor>& divisor, const Tensor& skip) const;
  [[nodiscard]] Tensor gradient_norm(int64_t step) const;

  TrainOptions options_;
  Schedule schedule_;
  std::vector<Part> parts_;
  TensorMap state_;
  Tensor skipped_;
};

}  // namespace pathvg::train
