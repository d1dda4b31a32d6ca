#include "grounding/infer/one_class.h"

#include "base/geometry/box_index.h"

namespace pathvg::infer {

void keep_one_class_each(std::vector<std::vector<ScoredBox>>& boxes_of_text, std::span<const double> thresholds,
                         const std::function<bool(size_t, size_t)>& exclude_each_other) {
  constexpr double same_object_iou = 0.5;
  struct Claim {
    size_t text;
    ScoredBox* found;
  };
  std::vector<Claim> claims;
  std::vector<std::vector<bool>> are_rivals(boxes_of_text.size());
  for (size_t text = 0; text < boxes_of_text.size(); ++text) {
    for (size_t other = 0; other < boxes_of_text.size(); ++other)
      are_rivals[text].push_back(exclude_each_other(text, other));
    if (std::ranges::count(are_rivals[text], true) == 0) continue;
    for (ScoredBox& found : boxes_of_text[text]) claims.push_back({text, &found});
  }
  std::ranges::stable_sort(claims, std::greater(), [&](const Claim& claim) {
    return std::pair(claim.found->score >= thresholds[claim.text], claim.found->score);
  });
  BoxIndex winners;
  for (size_t index = 0; index < claims.size(); ++index) {
    const Claim& claim = claims[index];
    const auto has_taken_it = [&](size_t winner) {
      return are_rivals[claim.text][claims[winner].text] &&
             iou(claim.found->box, claims[winner].found->box) > same_object_iou;
    };
    if (std::ranges::any_of(winners.near(claim.found->box), has_taken_it)) {
      claim.found->score = -1;
    } else {
      winners.insert(claim.found->box, index);
    }
  }
  if (claims.empty()) return;
  for (std::vector<ScoredBox>& boxes : boxes_of_text)
    std::erase_if(boxes, [](const ScoredBox& found) { return found.score < 0; });
}

}  // namespace pathvg::infer
