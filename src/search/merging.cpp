#include "pathvg/search/merging.h"

#include <numeric>

#include "pathvg/core/box_index.h"
#include "pathvg/core/geometry.h"

namespace pathvg {
namespace {

// Shares of a tile's side. A box within the first of an edge is cut; one within the second may be.
constexpr double cut_clearance = 0.02;
constexpr double safe_clearance = 0.05;

struct Sighting {
  ScoredBox found;
  const Tile* tile;
  double clearance;
};

bool is_same_thing(const Box& a, const Box& b) {
  return iou(a, b) > 0.4 || intersection(a, b).area() > 0.7 * std::min(a.area(), b.area());
}

/// Of two boxes on the same thing. The margin keeps a chain of guesses from swallowing the finds within it.
bool is_weak_fragment(const ScoredBox& part, const ScoredBox& whole) {
  return part.score + 0.2 < whole.score && part.box.area() <= 0.4 * whole.box.area();
}

/// Whether two tiles of one scale show the same thing in the strip that both see.
bool continues(const Sighting& a, const Sighting& b) {
  if (a.tile == b.tile || a.tile->side != b.tile->side) return false;
  const Box strip = box_of(a.tile->window & b.tile->window);
  return iou(intersection(a.found.box, strip), intersection(b.found.box, strip)) > 0.4;
}

std::vector<Sighting> join_pieces(std::vector<Sighting> pieces, double cell) {
  std::vector<size_t> parent(pieces.size());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](size_t piece) {
    while (parent[piece] != piece) piece = parent[piece] = parent[parent[piece]];
    return piece;
  };
  BoxIndex earlier(cell);
  for (size_t i = 0; i < pieces.size(); ++i) {
    for (const size_t other : earlier.near(pieces[i].found.box)) {
      if (continues(pieces[i], pieces[other])) parent[root(other)] = i;
    }
    earlier.insert(pieces[i].found.box, i);
  }
  std::vector<Sighting> joined;
  for (size_t i = 0; i < pieces.size(); ++i) {  // A root comes after all its pieces.
    ScoredBox& whole = pieces[root(i)].found;
    whole = {hull(whole.box, pieces[i].found.box), std::max(whole.score, pieces[i].found.score)};
    if (root(i) == i) joined.push_back(pieces[i]);
  }
  return joined;
}

/// Those that are clear of their tile's edges come first, and yield only to a stronger box that they are a part of.
std::vector<ScoredBox> each_once(std::vector<Sighting> sightings, double cell) {
  std::ranges::stable_sort(sightings, std::greater(), [](const Sighting& sighting) {
    return std::tuple(sighting.clearance >= safe_clearance, sighting.clearance >= cut_clearance, sighting.found.score);
  });
  std::vector<ScoredBox> kept;
  BoxIndex index(cell);
  for (const Sighting& sighting : sightings) {
    const Box& box = sighting.found.box;
    std::vector<size_t> same;
    std::ranges::copy_if(index.near(box), std::back_inserter(same),
                         [&](size_t other) { return is_same_thing(kept[other].box, box); });
    if (!std::ranges::all_of(same, [&](size_t other) { return is_weak_fragment(kept[other], sighting.found); }))
      continue;
    for (const size_t fragment : same) kept[fragment].box = {};
    index.insert(box, kept.size());
    kept.push_back(sighting.found);
  }
  std::erase_if(kept, [](const ScoredBox& found) { return found.box.area() == 0; });
  std::ranges::stable_sort(kept, std::greater(), &ScoredBox::score);
  return kept;
}

}  // namespace

std::vector<ScoredBox> merge_tiles(std::span<const ScannedTile> tiles, size_t text, double min_score,
                                   const Window& bounds) {
  double cell = 1;
  for (const ScannedTile& scanned : tiles) cell = std::max<double>(cell, scanned.tile.side);
  BoxIndex windows(cell);
  for (size_t i = 0; i < tiles.size(); ++i) windows.insert(box_of(tiles[i].tile.window), i);

  std::vector<Sighting> whole;
  std::vector<Sighting> pieces;
  for (const auto& [tile, boxes] : tiles) {
    for (const ScoredBox& found : boxes[text]) {
      if (found.score < min_score || found.box.area() < 1) continue;
      const Sighting sighting{found, &tile, tile.clearance(found.box, bounds)};
      const auto sees_better = [&](size_t other) {
        return tiles[other].tile.side == tile.side && tiles[other].tile.clearance(found.box, bounds) >= safe_clearance;
      };
      if (sighting.clearance >= cut_clearance) {
        whole.push_back(sighting);
      } else if (std::ranges::none_of(windows.near(found.box), sees_better)) {
        pieces.push_back(sighting);
      }
    }
  }
  std::ranges::move(join_pieces(std::move(pieces), cell), std::back_inserter(whole));
  return each_once(std::move(whole), cell);
}

}  // namespace pathvg
