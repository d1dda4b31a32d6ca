#pragma once

#include <array>
#include <span>

#include "pathvg/core/json.h"
#include "pathvg/slide/slide.h"

// Reads and writes annotations in GeoJSON, as QuPath exchanges them.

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

  [[nodiscard]] bool contains(cv::Point2d point) const;
};

/// Takes a FeatureCollection, an array of features or one feature. Points, lines and QuPath's detected cells are left
/// out, with a warning. `origin` is where QuPath's coordinates start.
std::vector<Outline> read_geojson(const fs::path& path, cv::Point origin);

/// The outline's name, description or class, whichever `label` names. With "auto", the first of them that it has.
std::string text_of(const Outline& outline, const std::string& label = "auto");

struct Region {
  Box box;
  double score = 1;
  std::string text;
};

/// The red, green and blue of a search's text number `index`, in QuPath and in pictures. All stand out from H&E.
std::array<int, 3> text_colour(size_t index);

/// Writes each region as an annotation whose class is its text, so that a reviewer corrects a wrong one by setting the
/// class. A text's place in `texts` gives its colour.
void write_geojson(const fs::path& path, std::span<const Region> regions, cv::Point origin,
 std::span<const std::string> texts = {});

}  // namespace pathvg::slide
