#pragma once

#include <opencv2/core/types.hpp>

#include <string>
#include <vector>

#include "pathvg/core/box.h"
#include "pathvg/core/files.h"

namespace pathvg::slide {

/// One polygon of an annotation, in level-0 pixels.
struct Outline {
  std::vector<std::vector<cv::Point2d>> rings;  ///< The outer ring, then the holes.
  Box box;
  // Each of these three labels may be empty.
  std::string name;
  std::string description;
  std::string classification;
  size_t feature = 0;  ///< The number of its feature in the file, from 1.

  bool prefers_class = false;  ///< Whether its name is only a serial number, as ASAP gives.

  [[nodiscard]] bool contains(cv::Point2d point) const;
};

/// Reads QuPath's GeoJSON or, from a file that ends in .xml, ASAP's or ImageScope's annotations. `origin` is where
/// QuPath's coordinates start. A point becomes a square of `box_size` pixels; without that, it is left out with a
/// warning, as lines and QuPath's detected cells are.
std::vector<Outline> read_outlines(const fs::path& path, cv::Point origin, double box_size = 0);
bool is_xml(const fs::path& path);

/// The outline's name, description or class, whichever `label` names. With "auto", the first of them that it has.
std::string text_of(const Outline& outline, const std::string& label = "auto");

}  // namespace pathvg::slide
