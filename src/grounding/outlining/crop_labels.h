#pragma once

#include "data/splits/labelled_image.h"
#include "grounding/outlining/spec.h"

namespace pathvg::outlining {

/// The value of a pixel that has no loss.
inline constexpr uint8_t unlabelled = 255;

/// What a square of the model's pixels should give.
struct CropLabels {
  explicit CropLabels(int side);

  /// Draws objects and points, which are in the crop's pixels, over what is known of the background. A box counts as
  /// a point at its centre. Each comes with its class's number.
  void draw_objects(const std::vector<std::pair<Shape, uint8_t>>& objects, const ObjectSpec& spec);

  cv::Mat1b foreground;   ///< 0 or 1.
  cv::Mat1b depth;        ///< From 0 on an outline to 254 in its middle.
  cv::Mat1b direction_x;  ///< Towards the object's centre, from 0 to 254. It counts wherever the depth does.
  cv::Mat1b direction_y;
  cv::Mat1b names;
  cv::Mat1b tissue;  ///< 0 for glass, or else a class of tissue, counted from 1.
};

}  // namespace pathvg::outlining
