#pragma once

#include "data/regions/geojson.h"

namespace pathvg::slide {

struct TissueRules {
  double downsample = 32;  ///< Level-0 pixels per map pixel; raised if a side of the map would pass 4096.
  int saturation = 8;      ///< A pixel is tissue if it differs from the glass by more than this, out of 255.
  double least_area = 0;   ///< Smaller pieces are dropped and smaller holes filled; in level-0 pixels.
};

/// A small picture of a slide's scanned part, and where it shows tissue.
class TissueMap {
 public:
  /// Parts that cannot be read count as tissue, so that a search tries them and says so.
  TissueMap(const Slide& slide, const TissueRules& rules);

  /// The tissue that lies inside at least one of the outlines.
  [[nodiscard]] TissueMap within(std::span<const Region> outlines) const;

  [[nodiscard]] bool has_tissue(const Window& window) const;
  [[nodiscard]] bool is_tissue(cv::Point2d point) const;
  /// How much of a box lies on tissue, from 0 to 1.
  [[nodiscard]] double share_of(const Box& box) const;
  /// The area of the tissue, in level-0 pixels.
  [[nodiscard]] double area() const;
  [[nodiscard]] const image::Image& overview() const { return overview_; }
  [[nodiscard]] const cv::Mat1b& mask() const { return mask_; }
  /// The mask, with the pixels of which an outline holds only a small part.
  [[nodiscard]] const cv::Mat1b& touched() const { return touched_; }

 private:
  [[nodiscard]] cv::Point2d to_map(cv::Point2d point) const;
  /// The map's pixels that a box touches.
  [[nodiscard]] cv::Rect cells_under(const Box& box) const;
  /// Returns a mask of the blocks that could not be read.
  cv::Mat1b read_overview(const Slide& slide);

  Window bounds_;
  image::Image overview_;
  cv::Mat1b mask_;
  cv::Mat1b touched_;
  double covered_cells_ = 0;
};

}  // namespace pathvg::slide
