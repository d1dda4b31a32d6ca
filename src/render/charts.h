#pragma once

#include <opencv2/core/types.hpp>

#include <vector>

#include "pathvg/metrics/results.h"
#include "pathvg/render/html.h"

namespace pathvg {

struct Series {
  std::string name;
  std::vector<cv::Point2d> points = {};  ///< By rising x.
  bool is_baseline = false;              ///< Drawn in grey.
};

struct LineChart {
  std::string title;
  std::string x_label;
  std::vector<Series> series;
  double top = 0;  ///< Of the y axis; 0 fits the points.
};

/// Nothing if no series has a point.
Html line_chart(const LineChart& chart);
/// Accuracies, with their intervals and numbers of rows.
Html strata_chart(std::string_view title, const std::vector<Stratum>& strata);

}  // namespace pathvg
