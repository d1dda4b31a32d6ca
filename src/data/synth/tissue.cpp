#include "data/synth/tissue.h"

#include <opencv2/imgproc.hpp>

#include <cmath>
#include <numbers>

namespace pathvg::synth {
namespace {

namespace stain {
const cv::Scalar stroma(232, 172, 204);
const cv::Scalar collagen(218, 142, 186);
const cv::Scalar cytoplasm(190, 120, 184);
const cv::Scalar nucleus(84, 48, 136);
const cv::Scalar lymphocyte(48, 28, 104);
const cv::Scalar blood(214, 52, 72);
const cv::Scalar debris(240, 128, 150);
const cv::Scalar glass(246, 242, 246);
}  // namespace stain

constexpr double full_turn = 2 * std::numbers::pi;

/// The point at `angle` that lies `share` of the way from the centre to the edge of the ellipse inside `bounds`.
cv::Point2d towards_edge(const cv::Rect2d& bounds, double angle, double share) {
  return {bounds.x + bounds.width * (1 + share * std::cos(angle)) / 2,
          bounds.y + bounds.height * (1 + share * std::sin(angle)) / 2};
}

}  // namespace

TissuePainter::TissuePainter(int side, double nucleus, Random& random)
    : image_(side, side), nucleus_(nucleus), random_(&random) {
  image_.setTo(stain::stroma);
  const auto anywhere = [&] { return cv::Point2d{random.uniform(0, side), random.uniform(0, side)}; };
  const auto fibres = static_cast<int>(side * side / (nucleus * nucleus * 30));
  for (int i = 0; i < fibres; ++i) spot(anywhere(), {nucleus * 5, nucleus * 0.3}, stain::collagen);
  for (int i = 0; i < fibres / 4; ++i) spot(anywhere(), {nucleus * 1.1, nucleus * 0.4}, stain::nucleus);
}

void TissuePainter::draw(Structure structure, const cv::Rect2d& bounds) {
  switch (structure) {
    case Structure::gland:
      fill(bounds, 1, stain::cytoplasm);
      fill(bounds, 0.5, stain::glass);
      line_with_nuclei(bounds, 0.82, 2.4);
      break;
    case Structure::vessel:
      fill(bounds, 1, stain::collagen * 0.9);
      fill(bounds, 0.85, stain::glass);
      scatter(bounds, 0.7, nucleus_ * 0.8, stain::blood);
      line_with_nuclei(bounds, 0.92, 9);
      break;
    case Structure::lymphoid_aggregate:
      fill(bounds, 1, stain::cytoplasm);
      scatter(bounds, 1, nucleus_ * 0.65, stain::lymphocyte);
      break;
    case Structure::necrosis:
      fill(bounds, 1, stain::debris);
      scatter(bounds, 0.06, nucleus_ * 0.25, stain::lymphocyte);
      break;
    case Structure::tumor_nest:
      fill(bounds, 1, stain::cytoplasm * 0.92);
      scatter(bounds, 0.4, nucleus_ * 1.4, stain::nucleus * 1.25);
      break;
    case Structure::fat:
      fill(bounds, 1, stain::collagen);
      fill(bounds, 0.95, stain::glass);
      line_with_nuclei(bounds, 0.95, 40);
      break;
  }
}

image::Image TissuePainter::finish() {
  cv::Mat3f light;
  image_.convertTo(light, CV_32F, 1 / 255.0);
  cv::pow(light, random_->uniform(0.8, 1.25), light);
  cv::GaussianBlur(light, light, {}, 0.7);
  for (cv::Vec3f& pixel : light) pixel += cv::Vec3f::all(static_cast<float>(random_->uniform(-0.03, 0.03)));
  image::Image finished;
  light.convertTo(finished, CV_8U, 255);
  return finished;
}

void TissuePainter::fill(const cv::Rect2d& bounds, double share, const cv::Scalar& colour) {
  cv::ellipse(image_, cv::RotatedRect(towards_edge(bounds, 0, 0), bounds.size() * share, 0), colour, cv::FILLED,
              cv::LINE_AA);
}

void TissuePainter::spot(cv::Point2d centre, cv::Size2d radii, const cv::Scalar& colour) {
  const cv::RotatedRect shape(centre, radii * 2.0, static_cast<float>(random_->uniform(0, 180)));
  cv::ellipse(image_, shape, colour * random_->uniform(0.92, 1.08), cv::FILLED, cv::LINE_AA);
}

void TissuePainter::scatter(const cv::Rect2d& bounds, double cover, double radius, const cv::Scalar& colour) {
  const double reach = std::max(0.0, 1 - 2 * radius / std::min(bounds.width, bounds.height));
  const auto count = static_cast<int>(std::ceil(cover * bounds.area() / (4 * radius * radius)));
  for (int i = 0; i < count; ++i) {
    const double angle = random_->uniform(0, full_turn);
    // The square root spreads the spots evenly over the area, rather than crowding them at the centre.
    spot(towards_edge(bounds, angle, reach * std::sqrt(random_->uniform())), {radius, radius * 0.85}, colour);
  }
}

void TissuePainter::line_with_nuclei(const cv::Rect2d& bounds, double share, double spacing) {
  const double count = std::ceil(full_turn * share * (bounds.width + bounds.height) / 4 / (spacing * nucleus_));
  const double start = random_->uniform();
  for (int i = 0; i < count; ++i) {
    spot(towards_edge(bounds, full_turn * (i + start) / count, share), {nucleus_, nucleus_ * 0.75}, stain::nucleus);
  }
}

}  // namespace pathvg::synth
