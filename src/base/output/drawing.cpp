#include "base/output/drawing.h"

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>

#include <ranges>

#include "base/image/marks.h"

namespace pathvg {

image::Image shrunk(const image::Image& image, int long_side) {
  const double factor = 1.0 * long_side / std::max(image.cols, image.rows);
  if (factor >= 1) return image;
  return image::resize_image(image,
                             {std::max(1, cvRound(image.cols * factor)), std::max(1, cvRound(image.rows * factor))});
}

image::Image with_boxes(const image::Image& image, const std::vector<ScoredBox>& boxes) {
  constexpr size_t most_labels = 40;
  const cv::Scalar green(0, 230, 118);
  const double font_size = std::max(0.35, std::max(image.cols, image.rows) / 1600.0);
  const int stroke = cvCeil(font_size);
  image::Image drawn = image.clone();
  // The best box is drawn last, so that it lies on top.
  for (const ScoredBox& found : std::views::reverse(boxes)) image::draw_box(drawn, found.box, green);
  if (boxes.size() == 1 || boxes.size() > most_labels) return drawn;
  for (const auto& [box, score] : std::views::reverse(boxes)) {
    const std::string label = fmt::format("{:.2f}", score);
    const cv::Size size = cv::getTextSize(label, cv::FONT_HERSHEY_SIMPLEX, font_size, stroke, nullptr) + cv::Size(4, 6);
    const cv::Point corner(std::min(cvRound(box.x1), image.cols - size.width),
                           std::max(0, cvRound(box.y1) - size.height));
    cv::rectangle(drawn, cv::Rect(corner, size), green, cv::FILLED);
    cv::putText(drawn, label, corner + cv::Point(2, size.height - 4), cv::FONT_HERSHEY_SIMPLEX, font_size,
                cv::Scalar::all(20), stroke, cv::LINE_AA);
  }
  return drawn;
}

image::Image with_shapes(const image::Image& image, const std::vector<Shape>& shapes) {
  image::Image drawn = image.clone();
  for (const Shape& shape : shapes) image::draw_shape(drawn, shape, {0, 230, 118});
  return drawn;
}

Shape shape_of(const Polygon& outline) {
  std::vector<Ring> rings;
  for (const auto& corners : outline) {
    rings.emplace_back();
    for (const auto& [x, y] : corners) rings.back().emplace_back(x, y);
  }
  return rings.at(0).size() == 1 ? Shape::point(rings[0][0]) : Shape::polygon(std::move(rings));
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

}  // namespace pathvg
