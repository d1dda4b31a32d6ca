// The dense model's loss, against the same formulas worked out one position at a time, without tensors.
#include <ATen/ATen.h>

#include "base/core/random.h"
#include "base/geometry/geometry.h"
#include "grounding/models/detection_loss.h"
#include "support/files.h"

namespace pathvg::grounding {
namespace {

constexpr int grid_side = 8;
constexpr int grid_positions = grid_side * grid_side;

struct GridBox {
  Box box;
  double logit = 0;
  size_t target = 0;
  double closeness = 0;
};

/// A Gaussian around the middle of `low` and `high`, which is 1 at the nearest step of the grid.
double closeness_along(int step, double low, double high) {
  const double deviation = std::max((high - low) / 6, 0.4 / grid_side);
  const auto density = [&](int at) {
    return std::exp(-std::pow(((at + 0.5) / grid_side - (low + high) / 2) / deviation, 2) / 2);
  };
  return density(step) / density(static_cast<int>((low + high) / 2 * grid_side));
}

std::vector<GridBox> random_proposals(const std::vector<Box>& targets) {
  Random random(1, Stream::synthesis);
  std::vector<GridBox> proposals;
  for (int position = 0; position < grid_positions; ++position) {
    const auto [row, column] = std::div(position, grid_side);
    const auto reach = [&] { return random.uniform(0.02, 0.3); };
    const Box box{-reach(), -reach(), reach(), reach()};
    GridBox proposal{shifted(box, (column + 0.5) / grid_side, (row + 0.5) / grid_side), random.uniform(-4, 2)};
    for (size_t index = 0; const Box& target : targets) {
      const double near = closeness_along(column, target.x1, target.x2) * closeness_along(row, target.y1, target.y2);
      if (near > proposal.closeness) proposal = {proposal.box, proposal.logit, index, near};
      ++index;
    }
    proposals.push_back(proposal);
  }
  return proposals;
}

/// L1, GIoU and the score's loss, with a prior that favours no position.
std::array<double, 3> expected_losses(const std::vector<GridBox>& proposals, const std::vector<Box>& targets) {
  std::vector<double> closeness_sums(targets.size());
  for (const GridBox& one : proposals) closeness_sums[one.target] += one.closeness > 0.05 ? one.closeness : 0;
  double l1 = 0, giou = 0, focal = 0, prior = 0, positives = 0, all_odds = 0, positive_odds = 0;
  for (const auto& [box, logit, index, closeness] : proposals) {
    const Box& target = targets[index];
    const double quality = closeness > 0.3 ? iou(box, target) : 0;
    const double confidence = 1 / (1 + std::exp(-logit));
    const double entropy = -quality * std::log(confidence) - (1 - quality) * std::log(1 - confidence);
    focal += entropy * std::pow(confidence - quality, 2);
    all_odds += std::exp(logit);
    positive_odds += closeness > 0.3 ? std::exp(logit) : 0;
    positives += closeness > 0.3 ? 1 : 0;
    if (closeness <= 0.05) continue;
    const double weight = closeness / closeness_sums[index] / static_cast<double>(targets.size());
    l1 += weight * (std::abs(box.x1 + box.x2 - target.x1 - target.x2) / 2 + std::abs(box.width() - target.width()) +
                    std::abs(box.y1 + box.y2 - target.y1 - target.y2) / 2 + std::abs(box.height() - target.height()));
    const double either = box.area() + target.area() - intersection(box, target).area();
    giou += weight * (2 - iou(box, target) - either / hull(box, target).area());
    prior += weight * std::log(weight * grid_positions);
  }
  return {l1, giou, focal / (2 * std::sqrt(std::max(positives, 4.0))) + std::log(all_odds / positive_odds) + prior};
}

TEST(DetectionLoss, HasTheValuesOfItsFormulas) {
  // The last target is smaller than a step of the grid, and the first two overlap.
  const std::vector<Box> targets{{0.05, 0.1, 0.6, 0.7}, {0.4, 0.35, 0.95, 0.8}, {0.76, 0.02, 0.8, 0.07}};
  const std::vector<GridBox> proposals = random_proposals(targets);
  const auto corners = [](const Box& box) { return at::tensor({box.x1, box.y1, box.x2, box.y2}, at::kDouble); };
  std::vector<Tensor> boxes;
  std::vector<double> logits;
  for (const GridBox& proposal : proposals) {
    boxes.push_back(corners(proposal.box));
    logits.push_back(proposal.logit);
  }
  const Tensor scores = at::tensor(logits, at::kDouble).unsqueeze(0);
  const Tensor wanted = at::stack({corners(targets[0]), corners(targets[1]), corners(targets[2])}).unsqueeze(0);
  const Losses losses = detection_loss({at::stack(boxes).unsqueeze(0), scores, at::zeros_like(scores)},
                                       {wanted, at::ones({1, 3}, at::kBool)});
  const auto [l1, giou, score] = expected_losses(proposals, targets);
  EXPECT_NEAR(losses.l1.item<double>(), l1, 1e-9);
  EXPECT_NEAR(losses.giou.item<double>(), giou, 1e-9);
  EXPECT_NEAR(losses.score.item<double>(), score, 1e-9);
}

}  // namespace
}  // namespace pathvg::grounding
