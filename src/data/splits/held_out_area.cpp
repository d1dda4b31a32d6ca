#include "data/splits/held_out_area.h"

#include <map>
#include <set>

#include "base/geometry/box_index.h"
#include "data/splits/tile_names.h"

namespace pathvg::datasets {
namespace {

constexpr double held_out_share = 0.2;
/// A threshold that is fitted to fewer targets says nothing, and is not worth the tiles that training loses.
constexpr size_t fewest_held_out_targets = 5;
constexpr size_t most_cuts_tried = 40;

struct SetTile {
  Box window;
  std::string image;
  std::set<std::string> targets = {};  ///< Their ids, which are the same in each tile that shows them.
  bool has_negative = false;
};

struct Division {
  std::set<std::string> held_out = {};
  std::set<std::string> dropped = {};
  size_t held_out_targets = 0;
  double cost = HUGE_VAL;
};

/// Holds out the first `count` tiles. The cost is the distance from the wanted share, plus what is lost to both parts.
Division divide_after(const std::vector<SetTile>& tiles, size_t count) {
  Division division;
  BoxIndex index;
  std::set<std::string> all;
  std::set<std::string> held;
  std::set<std::string> kept;
  size_t negatives = 0;
  size_t negatives_kept = 0;
  for (size_t i = 0; i < tiles.size(); ++i) {
    const SetTile& tile = tiles[i];
    all.insert(tile.targets.begin(), tile.targets.end());
    negatives += tile.has_negative ? 1 : 0;
    const auto overlaps = [&](size_t other) { return intersection(tile.window, tiles[other].window).area() > 0; };
    if (i < count) {
      index.insert(tile.window, i);
      division.held_out.insert(tile.image);
      held.insert(tile.targets.begin(), tile.targets.end());
    } else if (std::ranges::any_of(index.near(tile.window), overlaps)) {
      division.dropped.insert(tile.image);
    } else {
      kept.insert(tile.targets.begin(), tile.targets.end());
      negatives_kept += tile.has_negative ? 1 : 0;
    }
  }
  if (held.empty() || kept.size() < held.size()) return {};
  const auto share = [](size_t part, size_t whole) {
    return whole == 0 ? 1 : static_cast<double>(part) / static_cast<double>(whole);
  };
  division.held_out_targets = held.size();
  const double lost = 1 - share(held.size() + kept.size(), all.size());
  division.cost = std::abs(share(held.size(), all.size()) - held_out_share) + lost +
                  std::max(0.0, 1 - held_out_share - share(negatives_kept, negatives));
  return division;
}

/// Tries the slide's left, right, top and bottom ends.
Division divide_slide(std::vector<SetTile> tiles) {
  Division best;
  for (const auto& [side, sign] : {std::pair{&Box::x2, 1}, {&Box::x1, -1}, {&Box::y2, 1}, {&Box::y1, -1}}) {
    std::ranges::stable_sort(tiles, {}, [&](const SetTile& tile) { return sign * (tile.window.*side); });
    for (size_t count = 1; count < tiles.size(); count += 1 + tiles.size() / most_cuts_tried) {
      if (Division division = divide_after(tiles, count); division.cost < best.cost) best = std::move(division);
    }
  }
  return best;
}

}  // namespace

size_t count_tiled_slides(const Split& split) {
  std::set<std::string> slides;
  for (const Annotation& row : split.rows) {
    const std::optional<TilePlace> place = tile_place(row);
    if (!place) return 0;
    slides.insert(place->slide);
  }
  return slides.size();
}

Split hold_out_areas(Split& train) {
  std::map<std::string, std::map<std::string, SetTile>> tiles_of_slide;
  for (const Annotation& row : train.rows) {
    const TilePlace place = tile_place(row).value_or(TilePlace());
    SetTile& tile = tiles_of_slide[place.slide]
                        .try_emplace(row.image, SetTile{slide::box_of(place.window), row.image})
                        .first->second;
    tile.has_negative |= !row.has_box();
    if (row.has_box()) tile.targets.insert(row.bbox_id.empty() ? train.place(row) : row.bbox_id);
  }
  Division all;
  for (auto& [slide, by_image] : tiles_of_slide) {
    std::vector<SetTile> tiles;
    for (auto& [image, tile] : by_image) tiles.push_back(std::move(tile));
    Division division = divide_slide(std::move(tiles));
    all.held_out.merge(division.held_out);
    all.dropped.merge(division.dropped);
    all.held_out_targets += division.held_out_targets;
  }
  if (all.held_out_targets < fewest_held_out_targets) return {};
  Split held{.name = "held_out", .source = train.source, .rows = {}, .exhaustive = train.exhaustive};
  std::ranges::copy_if(train.rows, std::back_inserter(held.rows),
                       [&](const Annotation& row) { return all.held_out.contains(row.image); });
  std::erase_if(train.rows, [&](const Annotation& row) {
    return all.held_out.contains(row.image) || all.dropped.contains(row.image);
  });
  return held;
}

}  // namespace pathvg::datasets
