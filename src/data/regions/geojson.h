#pragma once

#include <array>
#include <span>

#include "base/core/json.h"
#include "base/geometry/region.h"
#include "data/regions/outlines.h"
#include "data/slide/slide.h"

// Writes regions as GeoJSON, for QuPath.

namespace pathvg::regions {

/// The id of a new region, which is the same whenever the same box is given the same class. `origin` is where QuPath's
/// coordinates start.
std::string id_for(const Box& box, const std::string& classification, cv::Point origin);

/// Where QuPath's coordinates start on a slide with these bounds.
inline cv::Point origin_of(const Box& bounds) { return {cvRound(bounds.x1), cvRound(bounds.y1)}; }

/// Writes regions for QuPath, one at a time. The file appears on commit(). Objects with outlines, and points, are
/// detections, since QuPath is slow with many annotations. Boxes and tissue are annotations.
class GeoJsonWriter {
 public:
  GeoJsonWriter(const fs::path& path, cv::Point origin);

  /// `colour` is an index for text_colour, and `measurements` an object of numbers.
  void add(const Region& region, const std::string& classification, size_t colour, const Json& measurements);
  void commit();

 private:
  AtomicFile file_;
  cv::Point origin_;
  bool is_empty_ = true;
};

/// Writes each region as an annotation whose class is its text, so that a reviewer corrects a wrong one by setting the
/// class. A text's place in `texts` gives its colour.
void write_geojson(const fs::path& path, std::span<const Region> regions, cv::Point origin,
                   std::span<const std::string> texts = {});

}  // namespace pathvg::regions
