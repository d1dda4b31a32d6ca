#include "grounding/models/detection_loss.h"

#include <ATen/ops/adaptive_avg_pool2d.h>

#include <cmath>

#include "grounding/models/box_losses.h"
#include "grounding/models/grid_targets.h"

namespace pathvg::grounding {
namespace {

constexpr int64_t targets_at_once = 32;
/// Positions this close to a target are positive. They fill an ellipse about half as wide and high as its box.
constexpr double positive_closeness = 0.3;
/// Boxes are learned over a wider ellipse, so that a position just outside the positive ones repeats their box, and is
/// suppressed by it.
constexpr double regressed_closeness = 0.05;
/// A row also learns the boxes of its image's other texts, and a faint confidence on them. A model that cannot tell two
/// look-alike classes apart then still outlines the target, with a low confidence, and does not answer with noise.
constexpr double other_boxes_weight = 0.5;
constexpr double other_targets_quality = 0.15;

/// [B, T, K]: a Gaussian around each box's centre, whose deviations are a sixth of its sides and whose highest value on
/// the grid is 1. So even a box that is smaller than a grid step has a positive position.
Tensor closeness_to(const Tensor& boxes, int64_t side) {
  const Tensor shape = to_centre_form(boxes);
  const Tensor steps = (at::arange(side, shape.options()) + 0.5) / side;
  const auto along = [&](int64_t axis) {  // [B, T, side]
    const Tensor deviation = (shape.narrow(2, axis + 2, 1) / 6).clamp_min(0.4 / static_cast<double>(side));
    const Tensor distance = ((steps - shape.narrow(2, axis, 1)) / deviation).square();
    return ((distance.amin(2, true) - distance) / 2).exp();
  };
  return (along(1).unsqueeze(3) * along(0).unsqueeze(2)).flatten(2);
}

/// [B, K]: weights that give each target an equal share of its row, whatever its size. A row without targets has none.
Tensor regression_weights(const Assignment& assigned, const Tensor& valid) {
  const Tensor weights = assigned.closeness * (assigned.closeness > regressed_closeness);
  const Tensor totals = at::zeros(valid.sizes(), weights.options()).scatter_add(1, assigned.target, weights);
  const Tensor reached = (totals > 0).sum(1, true).clamp_min(1);
  return weights / totals.gather(1, assigned.target).clamp_min(regressed_closeness) / reached;
}

/// What the grid positions of each row are to learn.
struct Lessons {
  Tensor boxes;        ///< [B, K, 4]
  Tensor weights;      ///< [B, K]: of the box losses.
  Tensor is_positive;  ///< [B, K]
};

/// For each row, the lessons of the other texts that are asked of its image, at the positions where it has none itself.
Lessons lessons_of_other_texts(const Lessons& own, const Tensor& closeness, const Tensor& image_of_row) {
  const Tensor same_image = image_of_row.unsqueeze(1) == image_of_row;  // [B, B]
  const Tensor row = (closeness * same_image.unsqueeze(2)).argmax(1);   // [B, K]
  const Tensor is_free = (own.weights == 0) & (image_of_row.index({row}) == image_of_row.unsqueeze(1));
  const Tensor weights = own.weights.gather(0, row) * is_free;
  return {own.boxes.gather(0, row.unsqueeze(2).expand({-1, -1, 4})), weights / weights.sum(1, true).clamp_min(1),
          own.is_positive.gather(0, row) & is_free};
}

/// The quality focal loss (Li et al., 2020): cross-entropy against a soft target, which fades where it is nearly met.
Tensor quality_focal_loss(const Tensor& logits, const Tensor& quality) {
  return (at::softplus(logits) - logits * quality) * (logits.sigmoid() - quality).square();
}

/// [B]: asks that a softmax over the positions put its weight on positive ones, and does not mind on which. The focal
/// loss alone is slow to lift the right region above its look-alikes, which is all that counts for a single answer.
Tensor ranking_loss(const Tensor& logits, const Tensor& is_positive) {
  const Tensor has_target = is_positive.any(1, true);
  return logits.logsumexp(1) - logits.masked_fill(has_target & ~is_positive, -1e4).logsumexp(1);
}

/// The logits [B, K], with a certain "no" where nobody has said what is there. No loss is then taken from those places.
Tensor logits_to_judge(const Tensor& logits, const pipeline::Targets& targets, const Tensor& is_positive) {
  if (!targets.is_known.defined()) return logits;
  const int64_t side = std::lround(std::sqrt(logits.size(1)));
  const Tensor known_share =
      at::adaptive_avg_pool2d(targets.is_known.to(logits.scalar_type()), {side, side}).flatten(1);
  constexpr double certain_no = -30;
  return logits.masked_fill((known_share < 0.5) & ~is_positive, certain_no);
}

}  // namespace

Assignment assign_targets(const pipeline::Targets& targets, int64_t positions) {
  const int64_t side = std::lround(std::sqrt(positions));
  const Tensor none = at::zeros({targets.boxes.size(0), positions}, targets.boxes.options());
  Assignment best{none.to(at::kLong), none};
  for (int64_t first = 0; first < targets.boxes.size(1); first += targets_at_once) {
    const auto some = [&](const Tensor& all) { return all.slice(1, first, first + targets_at_once); };
    const auto [closeness, index] = (closeness_to(some(targets.boxes), side) * some(targets.valid).unsqueeze(2)).max(1);
    best = {at::where(closeness > best.closeness, index + first, best.target), at::maximum(closeness, best.closeness)};
  }
  return best;
}

Losses detection_loss(const Grounding& grounding, const pipeline::Targets& targets) {
  const int64_t positions = grounding.logits.size(1);
  const Assignment assigned = assign_targets(targets, positions);
  const Lessons own{targets.boxes.gather(1, assigned.target.unsqueeze(2).expand({-1, -1, 4})),
                    regression_weights(assigned, targets.valid), assigned.closeness > positive_closeness};
  Lessons all = own;
  if (targets.image_of_row.defined()) {
    const Lessons others = lessons_of_other_texts(own, assigned.closeness, targets.image_of_row);
    all = {at::where((others.weights > 0).unsqueeze(2), others.boxes, own.boxes),
           own.weights + other_boxes_weight * others.weights, own.is_positive | others.is_positive};
  }
  const auto weighted = [&](const Tensor& losses) { return (all.weights * losses).sum(1).mean(); };

  const Tensor iou = box_iou(grounding.boxes.detach(), all.boxes);
  const Tensor quality = at::where(own.is_positive, iou, other_targets_quality * iou * all.is_positive);
  // Dividing by the number of positives would let a row without any outweigh a crowded one, and not dividing would let
  // large and common targets drown small and rare ones. The square root lies between the two.
  const Tensor scale = 2 * own.is_positive.sum(1).to(quality.scalar_type()).clamp_min(4).sqrt();
  const Tensor to_rank_first = at::where(own.is_positive.any(1, true), own.is_positive, all.is_positive);
  const Tensor logits = logits_to_judge(grounding.logits, targets, all.is_positive);
  const Tensor score = (quality_focal_loss(logits, quality).sum(1) / scale).mean() +
                       ranking_loss(logits, to_rank_first).mean() +
                       divergence(own.weights, grounding.prior - std::log(positions));
  return {weighted(box_l1(grounding.boxes, all.boxes)), weighted(giou_loss(grounding.boxes, all.boxes)), score};
}

}  // namespace pathvg::grounding
