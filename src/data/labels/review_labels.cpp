#include "data/labels/review_labels.h"

#include <map>

#include "base/core/log.h"
#include "data/labels/region_finder.h"
#include "data/regions/viewing_record.h"

namespace pathvg::datasets {
namespace {

/// An empty text stands for the one of a place that was looked at. Adds nothing if the phrases leave the text out.
void add_region(const Box& box, const std::string& text, Phrases& phrases, std::vector<regions::Region>& regions) {
  if (std::string phrase = phrases.of(text.empty() ? regions::attended_text : text); !phrase.empty())
    regions.push_back({box, 1, std::move(phrase)});
}

/// Regions from different viewings, or from an earlier run, may repeat each other, so each lot is added by itself.
void add_lots(const std::map<int, std::vector<regions::Region>>& lots, SlideLabels& labels) {
  for (const auto& [lot, regions] : lots) {
    std::vector<Annotation> rows;
    for (const regions::Region& region : regions) {
      rows.emplace_back().box = region.box;
      rows.back().expressions = {region.text};
    }
    labels.add_targets(std::move(rows));
  }
}

/// A region of an earlier run has neither a viewing nor a score, and comes first.
int lot_of(const Proposal& proposal) { return proposal.score != 0 ? 1 : proposal.viewing; }

void drop_targets(const std::vector<regions::Region>& regions, SlideLabels& labels) {
  const RegionFinder dropped(regions);
  std::erase_if(labels.targets, [&](const Annotation& row) {
    return dropped.find(row.box, row.expressions[0], untouched_iou).has_value();
  });
}

/// The targets that earlier imports may have made of a proposal, and whose place its present decision takes.
void add_superseded(const Review& review, size_t index, Phrases& phrases, std::vector<regions::Region>& superseded) {
  const Proposal& proposal = review.proposals()[index];
  const Decision* decision = review.decision_on(index);
  // A region that is given a text is still a place that was looked at.
  const bool is_attention_decided =
      !proposal.is_hit() && decision != nullptr && (!decision->is_accepted || decision->text.empty());
  for (const regions::Region& region : review.ever_accepted(index)) {
    add_region(region.box, region.text, phrases, superseded);
    if (is_attention_decided) add_region(region.box, "", phrases, superseded);
  }
  if (is_attention_decided) add_region(proposal.box, "", phrases, superseded);
  if (proposal.is_hit() && decision != nullptr) add_region(proposal.box, proposal.text, phrases, superseded);
}

/// A hit that is missing from a corrected regions.geojson counts as rejected, unless the review says otherwise.
void forget_rejections_of_decided(const Review& review, SlideLabels& labels) {
  std::vector<regions::Region> decided;
  for (size_t index = 0; const Proposal& proposal : review.proposals()) {
    if (review.decision_on(index++) != nullptr) decided.push_back({proposal.box, 1, proposal.text});
  }
  const RegionFinder finder(decided);
  std::erase_if(labels.rejected, [&](const regions::Region& region) {
    return finder.find(region.box, region.text, untouched_iou).has_value();
  });
}

}  // namespace

void add_decisions(const Review& review, Undecided undecided, Phrases& phrases, SlideLabels& labels) {
  forget_rejections_of_decided(review, labels);
  std::vector<regions::Region> superseded;
  std::map<int, std::vector<regions::Region>> accepted;
  std::array<size_t, 3> counts{};  // Accepted, rejected and undecided.
  for (size_t index = 0; const Proposal& proposal : review.proposals()) {
    add_superseded(review, index, phrases, superseded);
    const Decision* decision = review.decision_on(index++);
    ++counts[decision == nullptr ? 2 : decision->is_accepted ? 0 : 1];
    if (decision != nullptr && !decision->is_accepted) {
      // What was rejected is the proposal, whatever the reviewer had typed or dragged before.
      add_region(proposal.box, proposal.text, phrases, labels.rejected);
      continue;
    }
    // Whatever else an action shows, no row may say that nobody would look there.
    if (!proposal.is_hit())
      add_region(decision != nullptr ? decision->box : proposal.box, "", phrases, labels.undecided);
    if (decision != nullptr) {
      add_region(decision->box, decision->text, phrases, accepted[lot_of(proposal)]);
      continue;
    }
    if (undecided != Undecided::settled && !proposal.text.empty())
      add_region(proposal.box, proposal.text, phrases, labels.undecided);
    // A model's draft becomes a label only when a person accepts that very region.
    if (undecided == Undecided::accepted)
      add_region(proposal.box, proposal.is_hit() ? proposal.text : "", phrases, accepted[lot_of(proposal)]);
  }
  drop_targets(superseded, labels);
  add_lots(accepted, labels);
  labels.has_every_target = !review.folder().is_viewing;
  log_info("{}: {} regions accepted, {} rejected", review.folder().folder.string(), counts[0], counts[1]);
  if (counts[2] > 0 && undecided == Undecided::unknown)
    log_info("{}: {} regions have no decision, so nothing is learnt from them", review.folder().folder.string(),
             counts[2]);
}

void add_attention(const Review& review, Phrases& phrases, SlideLabels& labels) {
  std::vector<regions::Region> superseded;
  std::map<int, std::vector<regions::Region>> attended;
  for (size_t index = 0; const Proposal& proposal : review.proposals()) {
    for (const regions::Region& region : review.ever_accepted(index)) add_region(region.box, "", phrases, superseded);
    const Decision* decision = review.decision_on(index++);
    if (decision == nullptr) {
      add_region(proposal.box, "", phrases, proposal.is_inside_another ? labels.undecided : attended[proposal.viewing]);
      continue;
    }
    add_region(proposal.box, "", phrases, superseded);
    decision->is_accepted ? add_region(decision->box, "", phrases, attended[proposal.viewing])
                          : add_region(proposal.box, "", phrases, labels.rejected);
  }
  drop_targets(superseded, labels);
  add_lots(attended, labels);
  labels.has_every_target = false;
}

}  // namespace pathvg::datasets
