#pragma once

#include <cmath>
#include <map>
#include <set>
#include <vector>

#include "pathvg/core/box.h"

namespace pathvg {

/// A uniform grid over boxes, which finds those near a given box without looking at all of them.
class BoxIndex {
 public:
  /// `cell` is the side of a grid square, and should be about the side of the larger boxes.
  explicit BoxIndex(double cell) : cell_(cell) {}

  void insert(const Box& box, size_t id) {
    for (const Cell& cell : cells_under(box)) ids_[cell].push_back(id);
  }

  /// The ids of all the boxes that touch `box`, and possibly of some that only share a grid square with it.
  [[nodiscard]] std::set<size_t> near(const Box& box) const {
    std::set<size_t> found;
    for (const Cell& cell : cells_under(box)) {
      if (const auto entry = ids_.find(cell); entry != ids_.end())
        found.insert(entry->second.begin(), entry->second.end());
    }
    return found;
  }

 private:
  using Cell = std::pair<int, int>;

  [[nodiscard]] std::vector<Cell> cells_under(const Box& box) const {
    const auto index = [&](double place) { return static_cast<int>(std::floor(place / cell_)); };
    std::vector<Cell> cells;
    for (int y = index(box.y1); y <= index(box.y2); ++y) {
      for (int x = index(box.x1); x <= index(box.x2); ++x) cells.emplace_back(x, y);
    }
    return cells;
  }

  double cell_;
  std::map<Cell, std::vector<size_t>> ids_;
};

}  // namespace pathvg
