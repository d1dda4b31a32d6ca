#pragma once

#include <opencv2/core/types.hpp>

#include <vector>

#include "base/output/html.h"

namespace pathvg {

struct Series {
  std::string name;
  std::vector<cv::Point2d> points = {};  ///< Sorted by x.
  bool is_baseline = false;              ///< Drawn in grey.
};

struct LineChart {
  std::string title;
  std::string x_label;
  std::vector<Series> series;
  double top = 0;  ///< The y axis reaches at least this value, and further if the points do.
};

/// Returns empty markup if no series has a point.
Html line_chart(const LineChart& chart);
/// A share from 0 to 1, with its interval and the number of rows that it is of.
struct Bar {
  std::string label;
  size_t rows = 0;
  double share = 0;
  double low = 0;
  double high = 0;
};

Html bar_chart(std::string_view title, const std::vector<Bar>& bars);

}  // namespace pathvg
