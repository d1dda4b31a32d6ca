#pragma once

#include "pathvg/slide/geojson.h"

namespace pathvg {

struct TissueRules {
  double downsample = 32;  ///< Level-0 pixels to one of the map's; more if that would pass 4096 a side.
  int saturation = 8;
  double least_area = 0;  ///< Of a piece or a hole, in level-0 pixels.
};

/// A small picture of a slide's scanned part, and where it shows tissue.
class TissueMap {
 public:
  /// Parts that cannot be read count as tissue, so that a search tries them and says so.
  TissueMap(const Slide& slide, const TissueRules& rules);

  /// Forgets the tissue outside all the outlines.
  void confine(std::span<const Outline> outlines);

  [[nodiscard]] bool has_tissue(const Window& window) const;
  /// In level-0 pixels.
  [[nodiscard]] double area() const;
  [[nodiscard]] const Image& overview() const { return overview_; }
  [[nodiscard]] const cv::Mat1b& mask() const { return mask_; }

 private:
  [[nodiscard]] cv::Point2d to_map(cv::Point2d point) const;
  /// Returns a mask of the blocks that could not be read.
  cv::Mat1b read_overview(const Slide& slide);

  Window bounds_;
  Image overview_;
  cv::Mat1b mask_;
};

}  // namespace pathvg
