#pragma once

#include "grounding/models/dense.h"

namespace pathvg::grounding {

/// The dense model of version 1 checkpoints, which answer and resume with this arithmetic. One softmax runs over all
/// grid positions and one more class, whose logit is fixed at 0 and which means that the target is absent. That says
/// where the best box is, but little about the others.
class SoftmaxDense final : public Dense {
 public:
  using Dense::Dense;

  [[nodiscard]] Losses loss(const Grounding& grounding, const pipeline::Targets& targets) const override;
  [[nodiscard]] std::vector<std::vector<Candidate>> rank(const Grounding& grounding, int count) const override;
  [[nodiscard]] std::optional<int> most_boxes() const override { return 50; }
  [[nodiscard]] Tensor heat(const Grounding& grounding) const override;
};

}  // namespace pathvg::grounding
