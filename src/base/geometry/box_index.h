#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "pathvg/core/box.h"

namespace pathvg {

/// Finds the boxes near a given box without looking at all of them. Each box goes into a grid whose squares suit its
/// own size, so one outline around a whole tumour costs no more than a cell's.
class BoxIndex {
 public:
  void insert(const Box& box, size_t id);

  /// The ids of all the boxes that touch `box`, and possibly of some that only share a grid square with it.
  [[nodiscard]] std::set<size_t> near(const Box& box) const;

 private:
  /// The ids in each square, by its row and column.
  using Grid = std::map<std::pair<int64_t, int64_t>, std::vector<size_t>>;

  std::map<int, Grid> grids_;  // By the power of two that is their squares' side.
};

}  // namespace pathvg
