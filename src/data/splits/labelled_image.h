#pragma once

#include <set>

#include "data/splits/split.h"

namespace pathvg::datasets {

/// All that a split says of one image.
struct LabelledImage {
  std::string file;
  std::string name;   ///< As the split spells it.
  std::string group;  ///< Its patient or slide, or else its name.
  Size size;
  double mpp = 0;                    ///< 0 where unknown.
  std::vector<Region> regions = {};  ///< Objects, points and tissue.
  std::vector<Box> unknown = {};     ///< As in Annotation, and so is the next.
  std::vector<Box> rejected = {};
  std::set<std::string> absent = {};      ///< The text_key of each text that a negative row names.
  std::set<std::string> unlabelled = {};  ///< The text_key of each text that nobody looked for here.
};

/// Gathers the rows by image. The images must have been located. Without `size`, each is measured.
std::vector<LabelledImage> labelled_images(const Split& split, std::optional<Size> size = {});

/// Like the split's fingerprint, but it also changes when an outline or a scale does.
std::string fingerprint(const std::vector<LabelledImage>& images);

}  // namespace pathvg::datasets
