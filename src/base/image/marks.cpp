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

}  // namespace pathvg::image
