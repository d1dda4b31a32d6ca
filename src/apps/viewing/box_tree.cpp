#include "apps/viewing/box_tree.h"

#include <array>
#include <bit>
#include <cmath>
#include <utility>

namespace pathvg::viewing {
namespace {

constexpr std::array coordinates{&Box::x1, &Box::y1, &Box::x2, &Box::y2};
constexpr BoxTree::Range empty_range{
    {HUGE_VAL, HUGE_VAL, HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL, -HUGE_VAL}, HUGE_VAL};

BoxTree::Range range_of(const Box& box) { return {box, box, box.area()}; }

void widen(BoxTree::Range& range, const BoxTree::Range& other) {
  for (const auto coordinate : coordinates) {
    range.low.*coordinate = std::min(range.low.*coordinate, other.low.*coordinate);
    range.high.*coordinate = std::max(range.high.*coordinate, other.high.*coordinate);
  }
  range.least_area = std::min(range.least_area, other.least_area);
}

}  // namespace

BoxTree::BoxTree(const std::vector<Box>& boxes)
    : place_of_(boxes.size()), first_leaf_(std::bit_ceil(boxes.size() / leaf_size + 1)), ranges_(2 * first_leaf_) {
  items_.reserve(boxes.size());
  for (const Box& box : boxes) items_.push_back({box, items_.size()});
  divide(0, first_leaf_ * leaf_size);
  for (size_t place = 0; place < items_.size(); ++place) place_of_[items_[place].id] = place;
  for (size_t node = ranges_.size() - 1; node >= 1; --node) fit(node);
}

void BoxTree::divide(size_t first, size_t capacity) {
  if (capacity <= leaf_size) return;
  const size_t middle = first + capacity / 2;
  if (middle < items_.size()) {
    const auto at = [&](size_t place) {
      return items_.begin() + static_cast<ptrdiff_t>(std::min(place, items_.size()));
    };
    Range range = empty_range;
    std::for_each(at(first), at(first + capacity), [&](const Item& item) { widen(range, range_of(item.box)); });
    const auto widest = std::ranges::max(coordinates, {}, [&](auto one) { return range.high.*one - range.low.*one; });
    std::ranges::nth_element(at(first), at(middle), at(first + capacity), {},
                             [&](const Item& item) { return item.box.*widest; });
    divide(middle, capacity / 2);
  }
  divide(first, capacity / 2);
}

bool BoxTree::fit(size_t node) {
  Range range = empty_range;
  if (node < first_leaf_) {
    for (const size_t child : {2 * node, 2 * node + 1}) widen(range, ranges_[child]);
  } else {
    for (size_t place = first_place(node); place < end_place(node); ++place) {
      if (const Item& item = items_[place]; item.is_present) widen(range, range_of(item.box));
    }
  }
  return std::exchange(ranges_[node], range) != range;
}

void BoxTree::refit_above(size_t id) {
  size_t node = first_leaf_ + place_of_[id] / leaf_size;
  while (node >= 1 && fit(node)) node /= 2;
}

void BoxTree::replace(size_t id, const Box& box) {
  items_[place_of_[id]].box = box;
  refit_above(id);
}

void BoxTree::remove(size_t id) {
  items_[place_of_[id]].is_present = false;
  refit_above(id);
}

std::vector<size_t> BoxTree::ids() const {
  std::vector<size_t> ids;
  for (const Item& item : items_) ids.push_back(item.id);
  return ids;
}

}  // namespace pathvg::viewing
