#include "grounding/models/dense_softmax.h"

#include <cmath>

#include "grounding/models/box_losses.h"
#include "grounding/models/grid_targets.h"
#include "grounding/models/suppression.h"

namespace pathvg::grounding {
namespace {

/// [B, 1 + K]: the class that means that the target is absent, and then the K boxes.
Tensor log_probabilities(const Grounding& grounding) {
  return at::constant_pad_nd(grounding.logits, {1, 0}).log_softmax(1);
}

}  // namespace

Losses SoftmaxDense::loss(const Grounding& grounding, const pipeline::Targets& targets) const {
  const Tensor weights = target_weights(targets, grounding.logits.size(1));
  const Tensor boxes = grounding.boxes.unsqueeze(1);
  const Tensor wanted = targets.boxes.unsqueeze(2);
  const auto weighted = [&](const Tensor& losses) { return (weights * losses).sum({1, 2}).mean(); };

  const Tensor on_grid = weights.sum(1);
  // The class that means the target is absent comes first. It gets 1 in a row without a target, and otherwise 0.
  const Tensor probabilities = at::cat({(1 - on_grid.sum(1, true)).clamp_min(0), on_grid}, 1);
  const Tensor score = divergence(probabilities, log_probabilities(grounding)) +
                       divergence(on_grid, grounding.prior - std::log(grounding.prior.size(1)));
  return {weighted(box_l1(boxes, wanted)), weighted(giou_loss(boxes, wanted)), score};
}

std::vector<std::vector<Candidate>> SoftmaxDense::rank(const Grounding& grounding, int count) const {
  const Tensor boxes = grounding.boxes.to(at::kCPU, at::kDouble);
  const Tensor logits = grounding.logits.to(at::kCPU, at::kDouble);
  std::vector<std::vector<Candidate>> ranked;
  for (int64_t row = 0; row < boxes.size(0); ++row) ranked.push_back(merge_proposals(boxes[row], logits[row], count));
  return ranked;
}

Tensor SoftmaxDense::heat(const Grounding& grounding) const { return log_probabilities(grounding).slice(1, 1).exp(); }

}  // namespace pathvg::grounding
