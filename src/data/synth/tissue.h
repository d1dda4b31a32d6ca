#pragma once

#include <opencv2/core/types.hpp>

#include <array>

#include "base/core/random.h"
#include "base/image/image.h"

// Drawing of synthetic tissue.

namespace pathvg::synth {

enum class Structure : uint8_t { gland, vessel, lymphoid_aggregate, necrosis, tumor_nest, fat };

inline constexpr std::array all_structures{Structure::gland,    Structure::vessel,     Structure::lymphoid_aggregate,
                                           Structure::necrosis, Structure::tumor_nest, Structure::fat};

class TissuePainter {
 public:
  /// Starts with stroma. `nucleus` is a nucleus's radius in pixels, which sets the magnification.
  TissuePainter(int side, double nucleus, Random& random);

  /// Draws a structure that fills the ellipse inside `bounds`.
  void draw(Structure structure, const cv::Rect2d& bounds);

  /// Returns the picture with a scanner's blur and noise, and a random strength of stain.
  [[nodiscard]] image::Image finish();

 private:
  void fill(const cv::Rect2d& bounds, double share, const cv::Scalar& colour);
  void spot(cv::Point2d centre, cv::Size2d radii, const cv::Scalar& colour);
  void scatter(const cv::Rect2d& bounds, double cover, double radius, const cv::Scalar& colour);
  void line_with_nuclei(const cv::Rect2d& bounds, double share, double spacing);

  image::Image image_;
  double nucleus_;
  Random* random_;
};

}  // namespace pathvg::synth
