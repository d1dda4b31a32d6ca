#include "base/image/marks.h"

#include <opencv2/imgproc.hpp>

#include "base/geometry/geometry.h"

namespace pathvg::image {

void draw_box(Image& image, const Box& box, const cv::Scalar& colour) {
  const cv::Rect frame(cv::Point(cvRound(box.x1), cvRound(box.y1)),
                       cv::Point(cvRound(box.x2) + 1, cvRound(box.y2) + 1));
  const int widest = std::max(2, std::max(image.cols, image.rows) / 500);
  const int pen = std::clamp(std::min(frame.width, frame.height) / 8, 1, widest);
  cv::rectangle(image, frame, cv::Scalar::all(20), pen + 1, cv::LINE_AA);
  cv::rectangle(image, frame, colour, pen, cv::LINE_AA);
}

Image outlined(const Image& image, const Box& extent, const std::vector<Box>& boxes) {
  Image drawn = image.clone();
  for (const Box& box : boxes)
    draw_box(drawn, scaled(shifted(box, -extent.x1, -extent.y1), image.cols / extent.width()), {0, 230, 118});
  return drawn;
}

void draw_shape(Image& image, const Shape& shape, const cv::Scalar& colour) {
  if (shape.kind == Kind::point || longer_side(shape.box) < 3) {
    cv::circle(image, centre_of(shape.box), shape.kind == Kind::point ? 3 : 0, colour, cv::FILLED);
    return;
  }
  if (shape.rings.empty()) return draw_box(image, shape.box, colour);
  // OpenCV takes corners in sixteenths of a pixel, counted from the first pixel's centre.
  constexpr int fraction_bits = 4;
  for (const Ring& ring : shape.rings) {
    std::vector<cv::Point> corners;
    for (const cv::Point2d& corner : ring)
      corners.emplace_back((corner - cv::Point2d(0.5, 0.5)) * (1 << fraction_bits));
    cv::polylines(image, corners, true, colour, shape.kind == Kind::tissue ? 2 : 1, cv::LINE_AA, fraction_bits);
  }
}

}  // namespace pathvg::image
