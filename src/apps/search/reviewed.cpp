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

}  // namespace pathvg::search
