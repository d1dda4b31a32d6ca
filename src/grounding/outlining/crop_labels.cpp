#include "grounding/outlining/crop_labels.h"

#include <opencv2/imgproc.hpp>

namespace pathvg::outlining {
namespace {

constexpr uint8_t no_direction = 127;

void mark_inside(CropLabels& labels, cv::Point pixel, double depth, cv::Point2d centre, uint8_t name) {
  const cv::Point2d towards = centre - cv::Point2d(pixel.x + 0.5, pixel.y + 0.5);
  // The direction fades out at the centre, where it would otherwise jump.
  const cv::Point2d direction = towards / (cv::norm(towards) + 1.2);
  labels.foreground(pixel) = 1;
  labels.depth(pixel) = cv::saturate_cast<uint8_t>(254 * depth);
  labels.direction_x(pixel) = cv::saturate_cast<uint8_t>(no_direction * (1 + direction.x));
  labels.direction_y(pixel) = cv::saturate_cast<uint8_t>(no_direction * (1 + direction.y));
  labels.names(pixel) = name;
}

cv::Rect pixels_around(const Box& box, double margin) {
  return {cv::Point(cvFloor(box.x1 - margin), cvFloor(box.y1 - margin)),
          cv::Point(cvCeil(box.x2 + margin), cvCeil(box.y2 + margin))};
}

void draw_outline(CropLabels& labels, const Shape& shape, uint8_t name) {
  const cv::Rect crop({0, 0}, labels.depth.size());
  // An object's depth also depends on its part outside the crop.
  const cv::Rect window =
      pixels_around(shape.box, 1) & cv::Rect(-crop.width, -crop.height, 3 * crop.width, 3 * crop.height);
  const Patch pixels = pixels_of(warp(shape, Affine::shift(-window.x, -window.y)), {{0, 0}, window.size()});
  if (pixels.empty()) return;
  cv::Mat1b mask = cv::Mat1b::zeros(window.size());
  paint<uint8_t>(mask, pixels, 1);
  cv::Mat1f distance;
  cv::distanceTransform(mask, distance, cv::DIST_L2, cv::DIST_MASK_5);
  const double deepest = cv::norm(distance, cv::NORM_INF);
  const cv::Point2d centre = shape.centroid();
  for (const auto& [y, x1, x2] : pixels) {
    for (int x = x1; x < x2; ++x) {
      if (const cv::Point pixel = window.tl() + cv::Point(x, y); crop.contains(pixel))
        mark_inside(labels, pixel, distance(y, x) / deepest, centre, name);
    }
  }
}

/// Calls `visit(pixel, distance)` on the crop's pixels within `radius` of a place.
template <class Visit>
void for_each_near(cv::Point2d place, double radius, cv::Size crop, const Visit& visit) {
  const cv::Rect window = pixels_around({place.x, place.y, place.x, place.y}, radius) & cv::Rect({0, 0}, crop);
  for (int y = window.y; y < window.br().y; ++y) {
    for (int x = window.x; x < window.br().x; ++x) {
      if (const double distance = cv::norm(place - cv::Point2d(x + 0.5, y + 0.5)); distance < radius)
        visit(cv::Point(x, y), distance);
    }
  }
}

/// A model that has seen no outline learns a disc around each point.
void draw_discs(CropLabels& labels, const std::vector<std::pair<Shape, uint8_t>>& points, double radius) {
  cv::Mat1d nearest(labels.depth.size(), radius);
  for (const auto& [shape, name] : points) {
    for_each_near(centre_of(shape.box), radius, nearest.size(), [&](cv::Point pixel, double distance) {
      if (distance >= nearest(pixel)) return;
      nearest(pixel) = distance;
      mark_inside(labels, pixel, 1 - distance / radius, centre_of(shape.box), name);
    });
  }
}

/// Beside outlines, a point says that an object of its class is there, and nothing of how far that reaches.
void draw_point(CropLabels& labels, const Shape& shape, uint8_t name, double typical_side) {
  const double reach = std::max(1.6 * typical_side, cv::norm(cv::Point2d(shape.box.width(), shape.box.height())) / 2);
  for_each_near(centre_of(shape.box), reach, labels.depth.size(), [&](cv::Point pixel, double distance) {
    labels.depth(pixel) = unlabelled;
    if (labels.foreground(pixel) == 0) labels.foreground(pixel) = unlabelled;
    if (distance > 0.4 * typical_side) return;
    labels.foreground(pixel) = 1;
    labels.names(pixel) = name;
  });
}

}  // namespace

CropLabels::CropLabels(int side)
    : foreground(side, side, unlabelled),
      depth(side, side, unlabelled),
      direction_x(side, side, no_direction),
      direction_y(side, side, no_direction),
      names(side, side, unlabelled),
      tissue(side, side, unlabelled) {}

void CropLabels::draw_objects(const std::vector<std::pair<Shape, uint8_t>>& objects, const ObjectSpec& spec) {
  depth.setTo(0, foreground == 0);
  if (spec.gives_points()) return draw_discs(*this, objects, spec.typical_side / 2);
  for (const auto& [shape, name] : objects) {
    if (shape.rings.empty()) draw_point(*this, shape, name, spec.typical_side);
  }
  for (const auto& [shape, name] : objects) {
    if (!shape.rings.empty()) draw_outline(*this, shape, name);
  }
}

}  // namespace pathvg::outlining
