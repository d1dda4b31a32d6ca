#include "review_labels.h"

#include <map>

#include "pathvg/core/log.h"
#include "pathvg/viewing/record.h"
#include "region_finder.h"

namespace pathvg::datasets {
namespace {

/// Adds nothing if the phrases leave the text out.
void add_region(const Box& box, const std::string& text, Phrases& phrases, std::vector<slide::Region>& regions) {
  if (std::string phrase = phrases.of(text.empty() ? viewing::attended_text : text); !phrase.empty())
    regions.push_back({box, 1, std::move(phrase)});
}

/// Regions from different viewings, or from an earlier run, may repeat each other, so each lot is added by itself.
void add_lots(const std::map<int, std::vector<slide::Region>>& lots, SlideLabels& labels) {
  for (const auto& [lot, regions] : lots) {
    std::vector<Annotation> rows;
    for (const slide::Region& region : regions) {
      rows.emplace_back().box = region.box;
      rows.back().expressions = {region.text};
    }
    labels.add_targets(std::move(rows));
  }
}

/// A region of an earlier run has neither a viewing nor a score, and comes first.
int lot_of(const Proposal& proposal) { return proposal.score != 0 ? 1 : proposal.viewing; }

void drop_targets(const std::vector<slide::Region>& regions, SlideLabels& labels) {
  const RegionFinder dropped(regions);
  std::erase_if(labels.targets, [&](const Annotation& row) {
    return dropped.find(row.box, row.expressions[0], untouched_iou).has_value();
  });
}

}  // namespace

void add_decisions(const Review& review, Undecided undecided, Phrases& phrases, SlideLabels& labels) {
  std::vector<slide::Region> superseded;
  for (const slide::Region& region : review.ever_accepted()) add_region(region.box, region.text, phrases, superseded);
  std::map<int, std::vector<slide::Region>> accepted;
  std::array<size_t, 3> counts{};  // Accepted, rejected and undecided.
  for (size_t index = 0; const Proposal& proposal : review.proposals()) {
    const Decision* decision = review.decision_on(index++);
    ++counts[decision == nullptr ? 2 : decision->is_accepted ? 0 : 1];
    if (decision == nullptr) {
      if (undecided == Undecided::unknown) add_region(proposal.box, proposal.text, phrases, labels.undecided);
      if (undecided == Undecided::accepted)
        add_region(proposal.box, proposal.text, phrases, accepted[lot_of(proposal)]);
      continue;
    }
    add_region(proposal.box, proposal.text, phrases, superseded);
    // What was rejected is the proposal, whatever the reviewer had typed or dragged before.
    decision->is_accepted ? add_region(decision->box, decision->text, phrases, accepted[lot_of(proposal)])
                          : add_region(proposal.box, proposal.text, phrases, labels.rejected);
  }
  drop_targets(superseded, labels);
  add_lots(accepted, labels);
  labels.has_every_target = !review.folder().is_viewing;
  log_info("{}: {} regions accepted, {} rejected", review.folder().folder.string(), counts[0], counts[1]);
  if (counts[2] > 0 && undecided == Undecided::unknown)
    log_warning(
        "{}: {} regions have no decision, and training takes any that lies in a tile for background; finish the "
        "review or, if they are all right, add --reviewed",
        review.folder().folder.string(), counts[2]);
}

void add_attention(const Review& review, Phrases& phrases, SlideLabels& labels) {
  std::map<int, std::vector<slide::Region>> attended;
  for (size_t index = 0; const Proposal& proposal : review.proposals()) {
    const Decision* decision = review.decision_on(index++);
    if (decision != nullptr && !decision->is_accepted) {
      add_region(proposal.box, "", phrases, labels.rejected);
    } else if (!proposal.is_inside_another) {
      add_region(decision != nullptr ? decision->box : proposal.box, "", phrases, attended[proposal.viewing]);
    }
  }
  drop_targets(labels.rejected, labels);
  add_lots(attended, labels);
  labels.has_every_target = false;
}

}  // namespace pathvg::datasets
