#pragma once

#include <algorithm>
#include <vector>

namespace pathvg {

/// The higher of the two middle values if their number is even, and 0 if there are none.
inline double median_of(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace pathvg
