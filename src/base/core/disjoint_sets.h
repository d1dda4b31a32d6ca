#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

namespace pathvg {

/// Union-find over the numbers from 0 up to a count. A set is named by its smallest member.
class DisjointSets {
 public:
  explicit DisjointSets(size_t count) : parent_(count) { std::iota(parent_.begin(), parent_.end(), 0); }

  size_t find(size_t member) {
    while (parent_[member] != member) {
      parent_[member] = parent_[parent_[member]];  // Halving the path keeps later searches short.
      member = parent_[member];
    }
    return member;
  }

  void join(size_t one, size_t other) {
    const size_t first = find(one);
    const size_t second = find(other);
    parent_[std::max(first, second)] = std::min(first, second);
  }

 private:
  std::vector<size_t> parent_;
};

}  // namespace pathvg
