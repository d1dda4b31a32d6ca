#include "base/geometry/box_index.h"

#include <cmath>

#include "base/geometry/geometry.h"

namespace pathvg {
namespace {

int64_t square_at(double place, int power) { return std::llround(std::floor(std::ldexp(place, -power))); }

}  // namespace

void BoxIndex::insert(const Box& box, size_t id) {
  // The squares are wider than the box, so it lies in at most four.
  const int power = std::ilogb(std::max(1.0, longer_side(box))) + 1;
  Grid& grid = grids_[power];
  for (int64_t row = square_at(box.y1, power); row <= square_at(box.y2, power); ++row) {
    for (int64_t column = square_at(box.x1, power); column <= square_at(box.x2, power); ++column)
      grid[{row, column}].push_back(id);
  }
}

std::set<size_t> BoxIndex::near(const Box& box) const {
  std::set<size_t> found;
  for (const auto& [power, grid] : grids_) {
    const int64_t left = square_at(box.x1, power);
    const int64_t right = square_at(box.x2, power);
    const int64_t bottom = square_at(box.y2, power);
    // This steps over the empty squares, of which a large box covers very many.
    auto square = grid.lower_bound({square_at(box.y1, power), left});
    while (square != grid.end() && square->first.first <= bottom) {
      const auto [row, column] = square->first;
      if (column < left || column > right) {
        square = grid.lower_bound({column < left ? row : row + 1, left});
      } else {
        found.insert(square->second.begin(), square->second.end());
        ++square;
      }
    }
  }
  return found;
}

}  // namespace pathvg
