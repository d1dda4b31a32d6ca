#include "data/labels/review_labels.h"

#include <map>

#include "base/core/log.h"
#include "data/labels/region_finder.h"
#include "data/regions/viewing_record.h"

namespace pathvg::datasets {
namespace {

/// Adds nothing if the phrases leave the region's text out. Without a text, it is a place that was looked at.
void add_region(Region region, Phrases& phrases, std::vector<Region>& regions) {
  region.text = phrases.of(region.text.empty() ? regions::attended_text : region.text);
  if (!region.text.empty()) regions.push_back(std::move(region));
}

Region looked_at(Region region) {
  region.text.clear();
  return region;
}

/// Regions from different viewings, or from an earlier run, may repeat each other, so each lot is added by itself.
void add_lots(const std::map<int, std::vector<Region>>& lots, SlideLabels& labels) {
  for (const auto& [lot, regions] : lots) {
    std::vector<Annotation> rows;
    std::ranges::transform(regions, std::back_inserter(rows), Annotation::of);
    labels.add_targets(std::move(rows));
  }
}

int lot_of(const Region& proposal, const Review& review) {
  if (review.is_of_earlier_run(proposal)) return 0;
  return proposal.origin == Origin::hit ? 1 : review.folder().action_of(proposal).viewing;
}

void drop_targets(std::vector<Region> regions, SlideLabels& labels) {
  const RegionFinder dropped(std::move(regions));
  std::erase_if(labels.targets,
                [&](const Annotation& row) { return dropped.find(row.region(), untouched_iou).has_value(); });
}

/// The targets that earlier imports may have made of a proposal, and whose place its present decision takes.
void add_superseded(const Review& review, const Region& proposal, Phrases& phrases, std::vector<Region>& superseded) {
  const Decision* decision = review.decision_on(proposal);
  const bool is_hit = proposal.origin == Origin::hit;
  // A region that is given a text is still a place that was looked at.
  const bool is_attention_decided =
      !is_hit && decision != nullptr && (!decision->is_accepted() || decision->text.empty());
  for (const Region& region : review.ever_accepted(proposal)) {
    add_region(region, phrases, superseded);
    if (is_attention_decided) add_region(looked_at(region), phrases, superseded);
  }
  if (is_attention_decided) add_region(looked_at(proposal), phrases, superseded);
  if (is_hit && decision != nullptr) add_region(proposal, phrases, superseded);
}

}  // namespace

void add_decisions(const Review& review, Undecided undecided, Phrases& phrases, SlideLabels& labels) {
  // A hit that is missing from a corrected GeoJSON file counts as rejected, unless the review says otherwise.
  std::erase_if(labels.rejected, [&](const Region& region) { return review.decision_on(region) != nullptr; });
  std::vector<Region> superseded;
  std::map<int, std::vector<Region>> accepted;
  std::map<Verdict, size_t> counts;
  for (const Region& proposal : review.proposals()) {
    add_superseded(review, proposal, phrases, superseded);
    const Decision* decision = review.decision_on(proposal);
    const Region& now = decision != nullptr ? *decision : proposal;
    const bool is_hit = proposal.origin == Origin::hit;
    ++counts[now.verdict];
    if (now.verdict == Verdict::rejected) {
      // What was rejected is the proposal, whatever the reviewer had typed or dragged before.
      add_region(proposal, phrases, labels.rejected);
      continue;
    }
    // Whatever else an action shows, no row may say that nobody would look there.
    if (!is_hit) add_region(looked_at(now), phrases, labels.undecided);
    if (now.verdict == Verdict::accepted) {
      add_region(now, phrases, accepted[lot_of(proposal, review)]);
      continue;
    }
    if (undecided != Undecided::settled && !proposal.text.empty()) add_region(proposal, phrases, labels.undecided);
    // A model's draft becomes a label only when a person accepts that very region.
    if (undecided == Undecided::accepted)
      add_region(is_hit ? proposal : looked_at(proposal), phrases, accepted[lot_of(proposal, review)]);
  }
  drop_targets(std::move(superseded), labels);
  add_lots(accepted, labels);
  labels.has_every_target = !review.folder().is_viewing;
  const std::string folder = review.folder().folder;
  log_info("{}: {} regions accepted, {} rejected", folder, counts[Verdict::accepted], counts[Verdict::rejected]);
  if (counts[Verdict::undecided] > 0 && undecided == Undecided::unknown)
    log_info("{}: {} regions have no decision, so nothing is learnt from them", folder, counts[Verdict::undecided]);
}

void add_attention(const Review& review, Phrases& phrases, SlideLabels& labels) {
  std::vector<Region> superseded;
  std::map<int, std::vector<Region>> attended;
  for (const Region& proposal : review.proposals()) {
    for (const Region& region : review.ever_accepted(proposal)) add_region(looked_at(region), phrases, superseded);
    const Decision* decision = review.decision_on(proposal);
    const regions::Action action = review.folder().action_of(proposal);
    if (decision == nullptr) {
      add_region(looked_at(proposal), phrases, action.inside ? labels.undecided : attended[action.viewing]);
      continue;
    }
    add_region(looked_at(proposal), phrases, superseded);
    decision->is_accepted() ? add_region(looked_at(*decision), phrases, attended[action.viewing])
                            : add_region(looked_at(proposal), phrases, labels.rejected);
  }
  drop_targets(std::move(superseded), labels);
  add_lots(attended, labels);
  labels.has_every_target = false;
}

}  // namespace pathvg::datasets
