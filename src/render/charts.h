#pragma once

#include <opencv2/core/types.hpp>

#include <vector>

#include "pathvg/metrics/results.h"
#include "pathvg/render/html.h"

namespace pathvg::render {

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
/// A bar chart of each stratum's accuracy, with its interval and its number of rows.
Html strata_chart(std::string_view title, const std::vector<metrics::Stratum>& strata);

}  // namespace pathvg::render
