#include "data/labels/object_decisions.h"

namespace pathvg::datasets {

std::map<size_t, ObjectDecision> decisions_on_objects(const Review& review, const objects::Findings& findings,
                                                      const objects::Corrections& clicks) {
  const auto corners = [](const Box& box) { return std::array{box.x1, box.y1, box.x2, box.y2}; };
  std::map<std::array<double, 4>, ObjectDecision> by_box;
  for (const Region& proposal : review.proposals()) {
    if (const Decision* decision = review.decision_on(proposal))
      by_box[corners(proposal.box)] = {*decision, text::text_key(decision->text) != text::text_key(proposal.text)};
  }
  std::map<size_t, ObjectDecision> decided;
  for (size_t number = 0; number < findings.objects.size() && !by_box.empty(); ++number) {
    const auto found = by_box.find(corners(findings.objects[number].box));
    const auto click = clicks.latest.find(number);
    if (found != by_box.end() && (click == clicks.latest.end() || click->second.time < found->second.decision.time))
      decided.emplace(number, found->second);
  }
  return decided;
}

}  // namespace pathvg::datasets
