#pragma once

#include "base/geometry/region.h"
#include "base/geometry/symmetry.h"

namespace pathvg {

/// A map of the plane that keeps lines straight. Whatever moves pixels moves their labels with one of these.
struct Affine {
  cv::Matx23d matrix{1, 0, 0, 0, 1, 0};

  static Affine shift(double x, double y) { return {{1, 0, x, 0, 1, y}}; }
  static Affine scale(double factor) { return {{factor, 0, 0, 0, factor, 0}}; }
  /// Turns the square from 0 to 1 onto itself.
  static Affine turn(Symmetry symmetry) {
    const auto row = [](bool takes_y, bool is_flipped) {
      const double sign = is_flipped ? -1 : 1;
      return cv::Vec3d(takes_y ? 0 : sign, takes_y ? sign : 0, is_flipped ? 1 : 0);
    };
    const cv::Vec3d x = row(symmetry.transpose, symmetry.flip_x);
    const cv::Vec3d y = row(!symmetry.transpose, symmetry.flip_y);
    return {{x[0], x[1], x[2], y[0], y[1], y[2]}};
  }
};

inline cv::Point2d warp(cv::Point2d point, const Affine& map) { return map.matrix * cv::Vec3d(point.x, point.y, 1); }

/// The box around the moved corners.
template <class Space>
BasicBox<Space> warp(const BasicBox<Space>& box, const Affine& map) {
  const cv::Point2d a = warp(cv::Point2d(box.x1, box.y1), map);
  const cv::Point2d b = warp(cv::Point2d(box.x2, box.y1), map);
  const cv::Point2d c = warp(cv::Point2d(box.x2, box.y2), map);
  const cv::Point2d d = warp(cv::Point2d(box.x1, box.y2), map);
  const auto [x1, x2] = std::minmax({a.x, b.x, c.x, d.x});
  const auto [y1, y2] = std::minmax({a.y, b.y, c.y, d.y});
  return {x1, y1, x2, y2};
}

inline Shape warp(Shape shape, const Affine& map) {
  if (shape.kind == Kind::point) return Shape::point(warp(centre_of(shape.box), map));
  for (Ring& ring : shape.rings) {
    for (cv::Point2d& point : ring) point = warp(point, map);
  }
  shape.box = shape.rings.empty() ? warp(shape.box, map) : Shape::polygon({shape.rings[0]}).box;
  return shape;
}

}  // namespace pathvg
