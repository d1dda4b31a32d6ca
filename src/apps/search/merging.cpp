#include "apps/search/merging.h"

#include <map>

#include "base/core/disjoint_sets.h"
#include "base/geometry/box_index.h"
#include "base/geometry/geometry.h"

namespace pathvg::search {
namespace {

// A box's clearance is its distance from its tile's edges, as a fraction of the tile's side. Below cut_clearance, the
// box counts as cut by the edge. Below safe_clearance, it may be cut.
constexpr double cut_clearance = 0.02;
constexpr double safe_clearance = 0.05;

struct Detection {
  ScoredBox found;
  const slide::Tile* tile;
  double clearance;
};

bool is_same_thing(const Box& a, const Box& b) {
  return iou(a, b) > 0.4 || intersection(a, b).area() > 0.7 * std::min(a.area(), b.area());
}

/// For two boxes on the same object: whether `part` is much smaller and clearly less confident than `whole`. The margin
/// in score keeps a large box that was joined from uncertain pieces from replacing good boxes inside it.
bool is_weak_fragment(const ScoredBox& part, const ScoredBox& whole) {
  return part.score + 0.2 < whole.score && part.box.area() <= 0.4 * whole.box.area();
}

/// Whether two tiles of one scale show the same thing in the strip that both see.
bool continues(const Detection& a, const Detection& b) {
  if (a.tile == b.tile || a.tile->side != b.tile->side) return false;
  const Box strip = slide::box_of(a.tile->window & b.tile->window);
  return iou(intersection(a.found.box, strip), intersection(b.found.box, strip)) > 0.4;
}

std::vector<Detection> join_pieces(std::vector<Detection> pieces) {
  DisjointSets objects(pieces.size());
  BoxIndex earlier;
  for (size_t i = 0; i < pieces.size(); ++i) {
    for (const size_t other : earlier.near(pieces[i].found.box)) {
      if (continues(pieces[i], pieces[other])) objects.join(i, other);
    }
    earlier.insert(pieces[i].found.box, i);
  }
  // Each piece takes in the one before it of the same object, so an object's last piece ends up as the whole.
  std::map<size_t, size_t> last_piece;
  for (size_t i = 0; i < pieces.size(); ++i) {
    size_t& last = last_piece.try_emplace(objects.find(i), i).first->second;
    const ScoredBox& so_far = pieces[last].found;
    pieces[i].found = {hull(so_far.box, pieces[i].found.box), std::max(so_far.score, pieces[i].found.score)};
    last = i;
  }
  std::vector<Detection> joined;
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (last_piece[objects.find(i)] == i) joined.push_back(pieces[i]);
  }
  return joined;
}

/// Keeps one box for each object. Boxes that are clear of their tile's edges take precedence, and a kept box is
/// replaced only by a larger, more confident one of which it is a fragment.
std::vector<ScoredBox> remove_duplicates(std::vector<Detection> detections) {
  std::ranges::stable_sort(detections, std::greater(), [](const Detection& detection) {
    return std::tuple(detection.clearance >= safe_clearance, detection.clearance >= cut_clearance,
                      detection.found.score);
  });
  std::vector<ScoredBox> kept;
  BoxIndex index;
  for (const Detection& detection : detections) {
    const Box& box = detection.found.box;
    std::vector<size_t> same;
    std::ranges::copy_if(index.near(box), std::back_inserter(same),
                         [&](size_t other) { return is_same_thing(kept[other].box, box); });
    if (!std::ranges::all_of(same, [&](size_t other) { return is_weak_fragment(kept[other], detection.found); }))
      continue;
    // A replaced box is emptied here and erased at the end, so that the positions in `index` stay valid.
    for (const size_t fragment : same) kept[fragment].box = {};
    index.insert(box, kept.size());
    kept.push_back(detection.found);
  }
  std::erase_if(kept, [](const ScoredBox& found) { return found.box.area() == 0; });
  std::ranges::stable_sort(kept, std::greater(), &ScoredBox::score);
  return kept;
}

}  // namespace

std::vector<ScoredBox> merge_tiles(std::span<const ScannedTile> tiles, size_t text, double min_score,
                                   const slide::Window& bounds) {
  BoxIndex windows;
  for (size_t i = 0; i < tiles.size(); ++i) windows.insert(slide::box_of(tiles[i].tile.window), i);

  std::vector<Detection> whole;
  std::vector<Detection> pieces;
  for (const auto& [tile, boxes] : tiles) {
    for (const ScoredBox& found : boxes[text]) {
      if (found.score < min_score || found.box.area() < 1) continue;
      const Detection detection{found, &tile, tile.clearance(found.box, bounds)};
      const auto sees_better = [&](size_t other) {
        return tiles[other].tile.side == tile.side && tiles[other].tile.clearance(found.box, bounds) >= safe_clearance;
      };
      if (detection.clearance >= cut_clearance) {
        whole.push_back(detection);
      } else if (std::ranges::none_of(windows.near(found.box), sees_better)) {
        pieces.push_back(detection);
      }
    }
  }
  std::ranges::move(join_pieces(std::move(pieces)), std::back_inserter(whole));
  return remove_duplicates(std::move(whole));
}

}  // namespace pathvg::search
