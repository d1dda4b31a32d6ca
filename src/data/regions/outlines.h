#pragma once

#include <opencv2/core/types.hpp>

#include <span>
#include <string>
#include <vector>

#include "base/core/files.h"
#include "base/geometry/region.h"
#include "pathvg/core/box.h"

namespace pathvg::regions {

/// One polygon of a file of annotations, in level-0 pixels, with all that the file calls it. Its `text` is what an area
/// is called in tables: its name, or else its class. A description is free text, and is never used for that.
struct Outline : Region {
  // Each of these three labels may be empty.
  std::string name;
  std::string description;
  std::string classification;
  size_t feature = 0;  ///< The number of its feature in the file, from 1.

  bool prefers_class = false;  ///< Whether its name is only a serial number, as ASAP gives.

  bool is_core = false;       ///< Whether it is a core of a tissue microarray.
  bool is_detection = false;  ///< Whether a program found it, as QuPath's cells are.

  /// Whether its class, such as QuPath's Ignore*, says that nothing inside it is to be used.
  [[nodiscard]] bool is_ignored() const;
  /// Whether it marks a part of the slide, as a core and QuPath's starred classes do, and no structure.
  [[nodiscard]] bool marks_area() const { return is_core || is_ignored() || classification.ends_with('*'); }
  /// The rectangle in which QuPath was told to detect cells is exported with them, and is no cell itself.
  [[nodiscard]] bool frames_detections(std::span<const Outline> all) const;
};

/// Reads QuPath's GeoJSON or, from a file that ends in .xml, ASAP's or ImageScope's annotations. `origin` is where
/// QuPath's coordinates start. With a `box_size`, a point becomes a square of that many pixels. Lines are left out with
/// a warning.
std::vector<Outline> read_outlines(const fs::path& path, cv::Point origin, double box_size = 0);

/// The same without points and detections, which are left out with a warning too.
std::vector<Outline> read_annotated_areas(const fs::path& path, cv::Point origin, double box_size = 0);

bool is_xml(const fs::path& path);

/// Makes each of the `holes` a hole in every outline that it touches.
void cut_out(std::span<const Outline> holes, std::span<Outline> outlines);

/// What each outline shows: its name, description or class, whichever `label` says. With "auto" it is the class, or
/// else the name. Descriptions hold remarks, even about patients, so they then count only in a file that has nothing
/// else.
std::vector<std::string> texts_of(std::span<const Outline> outlines, const std::string& label = "auto");

}  // namespace pathvg::regions
