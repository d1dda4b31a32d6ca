#include "grounding/models/grid_targets.h"

#include <ATen/ATen.h>

#include <cmath>

#include "grounding/models/box_losses.h"

namespace pathvg::grounding {

Tensor grid_centres(int64_t rows, int64_t columns, const at::TensorOptions& options) {
  const auto along = [&](int64_t count) { return (at::arange(count, options) + 0.5) / count; };
  return at::stack(at::meshgrid({along(columns), along(rows)}, "xy"), 2).view({-1, 2});
}

Tensor target_weights(const pipeline::Targets& targets, int64_t positions) {
  const int64_t side = std::lround(std::sqrt(positions));
  const Tensor shape = to_centre_form(targets.boxes).unsqueeze(2);  // [B, T, 1, 4]
  const Tensor deviation = (shape.narrow(3, 2, 2) / 6).clamp_min(0.25 / static_cast<double>(side));
  const Tensor offset = (grid_centres(side, side, shape.options()) - shape.narrow(3, 0, 2)) / deviation;
  const Tensor valid = targets.valid.to(shape.scalar_type());
  return (offset.square().sum(3) / -2).softmax(2) * (valid / valid.sum(1, true).clamp_min(1)).unsqueeze(2);
}

Tensor divergence(const Tensor& wanted, const Tensor& log_given) {
  return (at::xlogy(wanted, wanted) - wanted * log_given).sum(1).mean();
}

}  // namespace pathvg::grounding
