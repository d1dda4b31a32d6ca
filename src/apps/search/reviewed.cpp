#include "apps/search/reviewed.h"

#include <map>

#include "data/labels/review.h"

namespace pathvg::search {
namespace {

struct SortedRegions {
  std::vector<Region> standing;
  std::vector<Region> accepted;
  std::vector<Region> rejected;  ///< As the model gave them.
};

/// A reviewer may type a text of the search in another letter case.
std::string as_searched(const std::string& typed, std::span<const std::string> texts) {
  const auto found = std::ranges::find(texts, text::text_key(typed), text::text_key);
  return found == texts.end() ? typed : *found;
}

SortedRegions sort_by_decision(const fs::path& folder, const slide::Slide& slide, const SearchResult& result) {
  const datasets::Review review(
      {.folder = folder, .slide = slide.path(), .size = slide.size(), .bounds = slide::box_of(slide.bounds())});
  SortedRegions sorted;
  for (const Region& region : result.regions) {
    const datasets::Decision* decision = review.decision_on(region);
    Region now = decision == nullptr ? region : Region(*decision);
    now.score = region.score;
    if (decision != nullptr) now.text = as_searched(now.text, result.texts);
    if (now.verdict == Verdict::rejected || now.text != region.text) sorted.rejected.push_back(region);
    if (now.verdict == Verdict::accepted) sorted.accepted.push_back(now);
    if (now.verdict != Verdict::rejected) sorted.standing.push_back(now);
  }
  return sorted;
}

/// A decision is about the object, whichever of its sentences it was shown under.
void apply_decisions(const datasets::Review& review, objects::Findings& findings, double mpp) {
  std::map<std::array<double, 4>, const Region*> decided;
  for (const Region& proposal : review.proposals()) {
    if (review.decision_on(proposal) != nullptr) decided[{proposal.box.x1, proposal.box.y1, proposal.box.x2, proposal.box.y2}] = &proposal;
  }
  for (objects::Object& object : findings.objects) {
    const auto found = decided.find({object.box.x1, object.box.y1, object.box.x2, object.box.y2});
    if (found == decided.end()) continue;
    const datasets::Decision& decision = *review.decision_on(*found->second);
    object.verdict = decision.verdict;
    if (!decision.is_accepted()) continue;
    if (text::text_key(decision.text) != text::text_key(found->second->text)) object.class_number = findings.number_of(decision.text, object.kind);
    // The page rounds a box to whole pixels, and that is no change of the outline.
    const Box& box = decision.box;
    const Box& own = object.box;
    if (std::max({std::abs(box.x1 - own.x1), std::abs(box.y1 - own.y1), std::abs(box.x2 - own.x2), std::abs(box.y2 - own.y2)}) > 1)
      object.set_shape(object.kind == Kind::point ? Shape::point(centre_of(box)) : Shape{box, {}, object.kind}, mpp);
  }
}

}  // namespace

void apply_review(const fs::path& folder, const slide::Slide& slide, SearchResult& result) {
  if (!fs::exists(folder / regions::review_name)) return;
  SortedRegions sorted = sort_by_decision(folder, slide, result);
  std::vector<Tally> blanks;
  for (const Tally& tally : result.tallies) {
    if (tally.outline.empty())
      blanks.push_back({.text = tally.text, .outline = "", .why_no_count = tally.why_no_count});
  }
  const std::vector<Tally> recounted =
      count_regions(sorted.standing, blanks, result.tissue, result.outlines, {result.scale.mpp, result.hot_spot_mm2});
  for (Tally& tally : result.tallies) {
    const auto number_of = [&](const std::vector<Region>& regions) {
      return count_in_part(regions, tally, result.outlines);
    };
    tally.accepted = number_of(sorted.accepted);
    tally.rejected = number_of(sorted.rejected);
    const auto fresh = std::ranges::find_if(
        recounted, [&](const Tally& one) { return one.text == tally.text && one.outline == tally.outline; });
    if (!tally.model_count || fresh == recounted.end()) continue;
    // The regions beyond --top_k still count, but their places were not kept.
    const size_t unlisted = *tally.model_count - std::min(*tally.model_count, number_of(result.regions));
    tally.count = unlisted + fresh->count.value_or(0);
    if (unlisted > 0 && tally.accepted + tally.rejected == 0) continue;
    tally.status = unlisted > 0 ? "found" : fresh->status;
    tally.tissue_share = unlisted > 0 ? std::nullopt : fresh->tissue_share;
    tally.hot_spot = unlisted > 0 ? std::nullopt : fresh->hot_spot;
  }
  result.regions = std::move(sorted.standing);
}

std::optional<ReviewedObjects> review_objects(const fs::path& folder, const slide::Slide& opened, const objects::Findings& findings, const Listing& own, const ObjectSlide& slide) {
  if (!fs::exists(folder / regions::review_name)) return std::nullopt;
  ReviewedObjects reviewed{findings, {}};
  apply_decisions(datasets::Review({.folder = folder, .slide = opened.path(), .size = opened.size(), .bounds = slide::box_of(opened.bounds())}), reviewed.findings, slide.scale.mpp);
  std::vector<std::string> texts;
  for (const objects::Sentence& sentence : own.sentences) texts.push_back(sentence.text);
  std::vector<size_t> rejected(texts.size());
  for (const Listing::Row& row : own.rows) rejected[row.sentence] += reviewed.findings.objects[row.object].verdict == Verdict::rejected ? 1 : 0;
  std::erase_if(reviewed.findings.objects, [](const objects::Object& object) { return object.verdict == Verdict::rejected; });
  for (const objects::ObjectClass& added : std::span(reviewed.findings.classes).subspan(findings.classes.size())) texts.push_back(added.text);
  reviewed.listing = list_objects(reviewed.findings, texts, slide);
  for (Tally& tally : reviewed.listing.tallies) {
    const auto same = std::ranges::find_if(own.tallies, [&](const Tally& one) { return one.text == tally.text && one.outline == tally.outline; });
    tally.model_count = same == own.tallies.end() ? std::nullopt : same->model_count;
    if (const auto text = same - own.tallies.begin(); text < std::ssize(rejected)) tally.rejected = rejected[text];
  }
  return reviewed;
}

}  // namespace pathvg::search
