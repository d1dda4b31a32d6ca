#include "grounding/models/suppression.h"

#include <algorithm>
#include <cmath>

namespace pathvg::grounding {
namespace {

constexpr int64_t max_proposals = 1000;
constexpr double same_region_iou = 0.4;

/// A group of overlapping proposals. `leader` is the best of them, and `mass` is the sum of their odds.
struct Region {
  Box leader;
  double mass = 0;
  std::array<double, 4> weighted_sides{};
};

}  // namespace

std::vector<Candidate> suppress_duplicates(const Tensor& boxes, const Tensor& confidences, int count) {
  constexpr double duplicate_iou = 0.5;
  constexpr double nested_share = 0.8;
  constexpr double voting_iou = 0.6;
  const auto [best, order] = confidences.sort(/*stable=*/true, 0, /*descending=*/true);
  const Tensor best_boxes = boxes.index_select(0, order);
  const auto confidence = best.accessor<double, 1>();
  const auto sides = best_boxes.accessor<double, 2>();

  std::vector<Region> regions;
  std::vector<Candidate> candidates;
  for (int64_t i = 0; i < confidence.size(0); ++i) {
    // A proposal far below the last box that is wanted can neither become a box nor move one much.
    const bool is_full = std::ssize(regions) == count;
    if (is_full && confidence[i] < candidates.back().score / 4) break;
    const Box box{sides[i][0], sides[i][1], sides[i][2], sides[i][3]};
    auto region = std::ranges::find_if(regions, [&](const Region& kept) {
      return iou(kept.leader, box) > duplicate_iou ||
             intersection(kept.leader, box).area() > nested_share * std::min(kept.leader.area(), box.area());
    });
    if (region == regions.end()) {
      if (is_full) continue;
      region = regions.insert(region, Region{box});
      candidates.push_back({{}, confidence[i]});
    } else if (iou(region->leader, box) < voting_iou ||
               confidence[i] < candidates[region - regions.begin()].score / 4) {
      continue;
    }
    const double mass = std::max(confidence[i] * confidence[i], 1e-100);
    region->mass += mass;
    for (int side = 0; side < 4; ++side) region->weighted_sides[side] += mass * sides[i][side];
  }
  for (size_t i = 0; const auto& [leader, mass, sums] : regions)
    candidates[i++].box = {sums[0] / mass, sums[1] / mass, sums[2] / mass, sums[3] / mass};
  return candidates;
}

std::vector<Candidate> merge_proposals(const Tensor& boxes, const Tensor& logits, int count) {
  const auto [best_logits, order] = logits.topk(std::min(max_proposals, logits.size(0)));
  const Tensor best_boxes = boxes.index_select(0, order);
  const auto logit = best_logits.accessor<double, 1>();
  const auto sides = best_boxes.accessor<double, 2>();

  std::vector<Region> regions;
  for (int64_t i = 0; i < logit.size(0); ++i) {
    const Box box{sides[i][0], sides[i][1], sides[i][2], sides[i][3]};
    const auto found =
        std::ranges::find_if(regions, [&](const Region& region) { return iou(region.leader, box) > same_region_iou; });
    Region& region = found == regions.end() ? regions.emplace_back(box) : *found;
    // Odds are taken relative to the best proposal's, so that exp() cannot overflow. The floor keeps them above 0.
    const double mass = std::exp(std::max(logit[i] - logit[0], -100.0));
    region.mass += mass;
    for (int side = 0; side < 4; ++side) region.weighted_sides[side] += mass * sides[i][side];
  }
  std::ranges::stable_sort(regions, std::greater(), &Region::mass);
  regions.resize(std::min<size_t>(regions.size(), count));

  std::vector<Candidate> candidates;
  for (const auto& [leader, mass, sums] : regions) {
    const double log_odds = logit[0] + std::log(mass);
    candidates.push_back(
        {{sums[0] / mass, sums[1] / mass, sums[2] / mass, sums[3] / mass}, 1 / (1 + std::exp(-log_odds))});
  }
  return candidates;
}

}  // namespace pathvg::grounding
