#include "apps/search/zooming.h"

#include "base/geometry/box_index.h"

namespace pathvg::search {
namespace {

/// Returns pairs of a text's index and a box: every text's best box first, then every text's second best, and so on.
std::vector<std::pair<size_t, ScoredBox>> leads_in_turn(std::span<const ScannedTile> wide,
                                                        const slide::Window& bounds) {
  std::map<std::pair<size_t, size_t>, ScoredBox> by_rank;
  for (size_t text = 0; text < wide[0].boxes.size(); ++text) {
    // The confident boxes are merged by themselves first, so that a weak box cannot replace a strong one.
    std::vector<ScoredBox> leads = merge_tiles(wide, text, 0.5, bounds);
    std::ranges::copy_if(merge_tiles(wide, text, 0, bounds), std::back_inserter(leads),
                         [](const ScoredBox& lead) { return lead.score < 0.5; });
    for (size_t rank = 0; rank < leads.size(); ++rank) by_rank[{rank, text}] = leads[rank];
  }
  std::vector<std::pair<size_t, ScoredBox>> leads;
  for (const auto& [turn, lead] : by_rank) leads.emplace_back(turn.second, lead);
  return leads;
}

}  // namespace

std::vector<Zoom> choose_zooms(std::span<const ScannedTile> wide, std::span<const slide::Tile> narrow,
                               const slide::Window& bounds) {
  if (wide.empty() || narrow.empty()) return {};
  BoxIndex windows;
  for (size_t i = 0; i < narrow.size(); ++i) windows.insert(slide::box_of(narrow[i].window), i);
  std::set<size_t> chosen;
  std::vector<Zoom> zooms;
  for (const auto& [text, lead] : leads_in_turn(wide, bounds)) {
    if (10 * zooms.size() >= narrow.size()) break;
    const std::set<size_t> candidates = windows.near(lead.box);
    const auto best =
        std::ranges::max_element(candidates, {}, [&](size_t i) { return narrow[i].clearance(lead.box, bounds); });
    if (best != candidates.end() && chosen.insert(*best).second) zooms.push_back({narrow[*best], text, lead});
  }
  return zooms;
}

}  // namespace pathvg::search
