#include "pathvg/search/zooming.h"

#include "pathvg/core/box_index.h"

namespace pathvg {
namespace {

/// All texts' first leads, then their second, and so on.
std::vector<std::pair<size_t, ScoredBox>> leads_in_turn(std::span<const ScannedTile> wide, const Window& bounds) {
  std::map<std::pair<size_t, size_t>, ScoredBox> by_rank;
  for (size_t text = 0; text < wide[0].boxes.size(); ++text) {
    // The likely ones are merged by themselves, so that a faint box cannot stand in for a strong one.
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

std::vector<Zoom> choose_zooms(std::span<const ScannedTile> wide, std::span<const Tile> narrow, const Window& bounds) {
  if (wide.empty() || narrow.empty()) return {};
  BoxIndex windows(narrow[0].side);
  for (size_t i = 0; i < narrow.size(); ++i) windows.insert(box_of(narrow[i].window), i);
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

}  // namespace pathvg
