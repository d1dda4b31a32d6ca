#pragma once

#include <array>

#include "data/metrics/metrics.h"

namespace pathvg::metrics {

/// A figure with the ends of its 95% interval.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

inline constexpr std::array headline_keys{"Acc@0.50", "Acc@0.70", "Mean_iou"};

/// The three main figures of a split, in the order of headline_keys.
using Headline = std::array<Estimate, headline_keys.size()>;

/// Maps each of headline_keys to its interval, [low, high].
Json intervals_to_json(const Headline& headline);

/// A percentile bootstrap that resamples whole groups, since the rows of a group are not independent. Where the rows
/// name fewer than two groups, it resamples images. Every call makes the same draws.
class Bootstrap {
 public:
  explicit Bootstrap(const datasets::Split& split);
  /// For rows of any kind: `unit_names` says to which patient or case each belongs.
  explicit Bootstrap(const std::vector<std::string>& unit_names);

  [[nodiscard]] size_t units() const { return rows_of_unit_.size(); }

  /// Estimates the mean of `values`, which has one entry for each row of the split.
  [[nodiscard]] Estimate mean(const std::vector<double>& values) const;
  [[nodiscard]] Headline headline(const Metrics& metrics) const;
  /// Estimates `own` minus `other`, paired row by row.
  [[nodiscard]] Headline difference(const Metrics& own, const Metrics& other) const;

 private:
  std::vector<size_t> unit_of_row_;
  std::vector<double> rows_of_unit_;
};

}  // namespace pathvg::metrics
