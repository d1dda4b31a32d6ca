#pragma once

#include <optional>
#include <span>

namespace pathvg::metrics {

/// The mean of a few measurements, such as one score from several seeds, and how much they vary.
struct Spread {
  /// There must be at least one value.
  explicit Spread(std::span<const double> values);

  size_t count = 0;
  double mean = 0;
  std::optional<double> deviation;  ///< The sample's, which divides by count - 1. One value has none.
  std::optional<double> margin;     ///< Half the width of the mean's 95% interval, by Student's t.
};

}  // namespace pathvg::metrics
