#pragma once

#include <optional>
#include <vector>

#include "pathvg/core/box.h"

namespace pathvg::viewing {

/// A k-d tree over the four coordinates of boxes, which finds the box that scores best by branch and bound. A long
/// viewing piles thousands of boxes on one spot, and a grid would have to look at them all.
class BoxTree {
 public:
  /// The least and the greatest value of each coordinate among some boxes.
  struct Range {
    Box low;
    Box high;
    double least_area;

    bool operator==(const Range&) const = default;
  };

  struct Match {
    size_t id;
    double score;
  };

  /// A box's id is its index.
  explicit BoxTree(const std::vector<Box>& boxes);

  void replace(size_t id, const Box& box);
  void remove(size_t id);
  [[nodiscard]] bool contains(size_t id) const { return items_[place_of_[id]].is_present; }
  /// The ids in an order in which neighbours follow each other, which suits the processor's cache.
  [[nodiscard]] std::vector<size_t> ids() const;

  /// The box with the highest `score(id, box)` above `floor`. No box in a range may score more than `bound(range)`.
  template <class Score, class Bound>
  [[nodiscard]] std::optional<Match> best(double floor, const Score& score, const Bound& bound) const {
    Match found{items_.size(), floor};
    search(1, score, bound, found);
    return found.id < items_.size() ? std::optional(found) : std::nullopt;
  }

 private:
  static constexpr size_t leaf_size = 8;

  struct Item {
    Box box;
    size_t id;
    bool is_present = true;
  };

  template <class Score, class Bound>
  void search(size_t node, const Score& score, const Bound& bound, Match& found) const {
    if (node >= first_leaf_) {
      for (size_t place = first_place(node); place < end_place(node); ++place) {
        const Item& item = items_[place];
        if (!item.is_present) continue;
        if (const double value = score(item.id, item.box); value > found.score) found = {item.id, value};
      }
      return;
    }
    const auto promise_of = [&](size_t child) {
      const Range& range = ranges_[child];
      return Match{child, range.low.x1 > range.high.x1 ? found.score : bound(range)};
    };
    Match first = promise_of(2 * node);
    Match second = promise_of(2 * node + 1);
    if (second.score > first.score) std::swap(first, second);
    if (first.score > found.score) search(first.id, score, bound, found);
    if (second.score > found.score) search(second.id, score, bound, found);
  }

  [[nodiscard]] size_t first_place(size_t leaf) const { return (leaf - first_leaf_) * leaf_size; }
  [[nodiscard]] size_t end_place(size_t leaf) const { return std::min(first_place(leaf) + leaf_size, items_.size()); }
  /// Orders the `capacity` places from `first` on, so that each half of them holds boxes that are alike.
  void divide(size_t first, size_t capacity);
  /// Computes a node's range from what lies below it, and returns whether it changed.
  bool fit(size_t node);
  void refit_above(size_t id);

  std::vector<Item> items_;
  std::vector<size_t> place_of_;  // By id.
  size_t first_leaf_;             // Node 1 is the root, and the children of node n are 2n and 2n + 1.
  std::vector<Range> ranges_;     // By node. That of a node without boxes is inverted.
};

}  // namespace pathvg::viewing
