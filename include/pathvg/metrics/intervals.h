#pragma once

#include <array>

#include "pathvg/metrics/metrics.h"

namespace pathvg {

/// A figure with the ends of its 95% interval.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

inline constexpr std::array headline_keys{"Acc@0.50", "Acc@0.70", "Mean_iou"};

/// In the order of headline_keys.
using Headline = std::array<Estimate, headline_keys.size()>;

/// Each key with [low, high].
Json intervals_to_json(const Headline& headline);

/// A percentile bootstrap that draws whole groups, since their rows are not independent, or images where the rows
/// name no two groups. Every call draws the same ones.
class Bootstrap {
 public:
  explicit Bootstrap(const Split& split);

  [[nodiscard]] size_t units() const { return rows_of_unit_.size(); }

  /// The mean of one value for each row.
  [[nodiscard]] Estimate mean(const std::vector<double>& values) const;
  [[nodiscard]] Headline headline(const Metrics& metrics) const;
  /// `own` less `other`, row by row.
  [[nodiscard]] Headline difference(const Metrics& own, const Metrics& other) const;

 private:
  std::vector<size_t> unit_of_row_;
  std::vector<double> rows_of_unit_;
};

}  // namespace pathvg
