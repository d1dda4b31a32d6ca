#pragma once

#include <array>
#include <span>

#include "base/core/json.h"
#include "data/regions/outlines.h"
#include "data/slide/slide.h"

// Writes regions as GeoJSON, for QuPath.

namespace pathvg::regions {

struct Region {
  Box box;
  double score = 1;
  std::string text;
};

/// Writes boxes as QuPath's annotations, one at a time. The file appears on commit().
class GeoJsonWriter {
 public:
  /// `origin` is where QuPath's coordinates start.
  GeoJsonWriter(const fs::path& path, cv::Point origin);

  /// `colour` is an index for text_colour, and `measurements` an object of numbers.
  void add(const Box& box, const std::string& classification, size_t colour, const Json& measurements);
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
