#include <opencv2/imgproc.hpp>

#include "apps/viewing/actions.h"

namespace pathvg::viewing {

cv::Mat1f dwell_map(const ViewedSlide& viewed, const ActionRules& rules, Size cells) {
  // A view marks only its four corners, and one running sum over both axes then fills all the rectangles at once.
  cv::Mat1d corners = cv::Mat1d::zeros(cells.height + 1, cells.width + 1);
  const Box& bounds = viewed.slide.bounds;
  const auto column = [&](double x) { return (x - bounds.x1) / bounds.width() * cells.width; };
  const auto row = [&](double y) { return (y - bounds.y1) / bounds.height() * cells.height; };
  for (const Viewing& viewing : viewed.viewings) {
    for (const View& view : viewing) {
      const Box box = intersection(view.box, bounds);
      if (box.area() == 0 || (!rules.is_peek(view) && rules.is_overview(view.box, viewed.slide))) continue;
      const auto time = static_cast<double>(rules.counted_time(view));
      const cv::Point first(cvFloor(column(box.x1)), cvFloor(row(box.y1)));
      const cv::Point end(cvCeil(column(box.x2)), cvCeil(row(box.y2)));
      corners(first) += time;
      corners(end) += time;
      corners(first.y, end.x) -= time;
      corners(end.y, first.x) -= time;
    }
  }
  cv::Mat1d sums;
  cv::integral(corners, sums, CV_64F);
  cv::Mat1f seconds;
  sums(cv::Rect(1, 1, cells.width, cells.height)).convertTo(seconds, CV_32F, 1e-3);
  return seconds;
}

}  // namespace pathvg::viewing
