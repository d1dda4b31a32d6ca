#include "pathvg/render/drawing.h"

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>

namespace pathvg::render {

image::Image shrunk(const image::Image& image, int long_side) {
  const double factor = 1.0 * long_side / std::max(image.cols, image.rows);
  if (factor >= 1) return image;
  return image::resize_image(image,
                             {std::max(1, cvRound(image.cols * factor)), std::max(1, cvRound(image.rows * factor))});
}

image::Image with_boxes(const image::Image& image, const std::vector<ScoredBox>& boxes) {
  const cv::Scalar green(0, 230, 118);
  const cv::Scalar ink(20, 20, 20);
  const int pen = std::max(1, std::max(image.cols, image.rows) / 300);
  image::Image drawn = image.clone();
  // The best box is drawn last, so that it lies on top.
  for (size_t rank = boxes.size(); rank > 0; --rank) {
    const auto& [box, score] = boxes[rank - 1];
    const cv::Rect frame(cv::Point(cvRound(box.x1), cvRound(box.y1)), cv::Point(cvRound(box.x2), cvRound(box.y2)));
    cv::rectangle(drawn, frame, ink, pen + 2);
    cv::rectangle(drawn, frame, green, pen);
    if (boxes.size() == 1) continue;
    const cv::Point corner(frame.x, std::max(frame.y - 3 * pen, 10 * pen));
    for (const auto& [colour, thickness] : {std::pair{ink, pen + 2}, {green, pen}})
      cv::putText(drawn, fmt::format("{}: {:.2f}", rank, score), corner, cv::FONT_HERSHEY_SIMPLEX, 0.3 * pen, colour,
                  thickness, cv::LINE_AA);
  }
  return drawn;
}

image::Image with_heat(const image::Image& image, const cv::Mat1f& heat) {
  cv::Mat1b levels;
  heat.convertTo(levels, CV_8U, 255);
  image::Image colours;
  cv::applyColorMap(levels, colours, cv::COLORMAP_INFERNO);
  cv::cvtColor(colours, colours, cv::COLOR_BGR2RGB);
  cv::Mat grey;
  cv::cvtColor(image, grey, cv::COLOR_RGB2GRAY);
  cv::cvtColor(grey, grey, cv::COLOR_GRAY2RGB);
  cv::addWeighted(grey, 0.4, colours, 0.7, 0, colours);
  return colours;
}

image::Image with_heat(const image::Image& image, const HeatMap& heat) {
  cv::Mat1f grid;
  cv::normalize(cv::Mat1f(heat.shares).reshape(1, heat.cells.height), grid, 1, 0, cv::NORM_INF);
  const double across = heat.extent.width() / heat.cells.width;
  const double down = heat.extent.height() / heat.cells.height;
  // OpenCV puts a pixel's centre at whole coordinates, so a grid position's centre lies (step - 1) / 2 past its start.
  const cv::Matx23d to_image(across, 0, heat.extent.x1 + (across - 1) / 2, 0, down, heat.extent.y1 + (down - 1) / 2);
  cv::Mat1f spread;
  cv::warpAffine(grid, spread, to_image, image.size(), cv::INTER_LINEAR, cv::BORDER_REPLICATE);
  return with_heat(image, spread);
}

}  // namespace pathvg::render
