#include "data/synth/cells.h"

#include <opencv2/imgproc.hpp>

#include "base/geometry/tracing.h"

namespace pathvg::synth {
namespace {

/// Nests with winding edges, which cover about half of the picture.
cv::Mat1b draw_nests(int side, Random& random) {
  cv::Mat1f coarse(2 + side / 96, 2 + side / 96);
  for (float& value : coarse) value = static_cast<float>(random.uniform());
  cv::Mat1f smooth;
  cv::resize(coarse, smooth, {side, side}, 0, 0, cv::INTER_CUBIC);
  return smooth > cv::mean(smooth)[0];
}

/// A new nucleus goes behind those that are there, and is left out if they would hide much of it.
void add_nucleus(cv::Mat1b& taken, const cv::Mat1b& nests, DrawnCells& drawn, Random& random) {
  const cv::Point centre{random.integer(0, taken.cols - 1), random.integer(0, taken.rows - 1)};
  const bool is_tumour = nests(centre) != 0 && random.chance(0.85);
  if (nests(centre) == 0 && random.chance(0.5)) return;
  const double width = is_tumour ? random.uniform(16, 23) : random.uniform(10, 13);
  const cv::Size axes(cvRound(8 * width), cvRound(8 * width * random.uniform(0.7, 1)));
  std::vector<cv::Point> sixteenths;
  cv::ellipse2Poly(16 * centre, axes, random.integer(0, 179), 0, 360, 15, sixteenths);
  Ring ring;
  for (const cv::Point& corner : sixteenths) ring.push_back(cv::Point2d(corner) / 16);
  const Patch whole = pixels_of(Shape::polygon({ring}), {{0, 0}, taken.size()});
  std::vector<Run> free;
  for (const auto& [y, x1, x2] : whole) {
    for (int x = x1; x < x2; ++x) free.push_back({y, x, taken(y, x) == 0 ? x + 1 : x});
  }
  const Patch pixels = merged(std::move(free));
  if (area_of(pixels) <= 0.9 * area_of(whole)) return;
  paint<uint8_t>(taken, pixels, 1);
  const cv::Vec3d colour = (is_tumour ? cv::Vec3d(120, 75, 165) : cv::Vec3d(55, 32, 115)) * random.uniform(0.85, 1.15);
  paint<cv::Vec3b>(drawn.image, pixels, colour);
  drawn.regions.push_back({outlines_of(pixels)[0], is_tumour ? "Tumor cell" : "Lymphocyte"});
}

}  // namespace

DrawnCells draw_cells(int side, Random& random) {
  const cv::Mat1b nests = draw_nests(side, random);
  DrawnCells drawn{image::Image(side, side, cv::Vec3b(236, 176, 206)), {}};
  drawn.image.setTo(cv::Scalar(200, 140, 196), nests);
  for (const auto& [label, pixels] : patches_of(nests / 255 + 1)) {
    for (const Shape& shape : outlines_of(pixels))
      drawn.regions.emplace_back(Region{shape, label == 2 ? "Tumor" : "Stroma"}).kind = Kind::tissue;
  }
  cv::Mat1b taken = cv::Mat1b::zeros(side, side);
  for (int tries = side * side / 350; tries > 0; --tries) add_nucleus(taken, nests, drawn, random);
  for (cv::Vec3b& pixel : drawn.image) pixel = cv::Vec3d(pixel) * random.uniform(0.88, 1.06);
  cv::GaussianBlur(drawn.image, drawn.image, {}, 0.7);
  return drawn;
}

}  // namespace pathvg::synth
