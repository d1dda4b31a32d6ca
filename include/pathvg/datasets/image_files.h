#pragma once

#include <string>
#include <unordered_map>

#include "pathvg/datasets/options.h"
#include "pathvg/datasets/split.h"

// Joining a split's rows to their image files.

namespace pathvg {

/// Notices two different paths that would both be taken for one file.
class BaseNames {
 public:
  /// Refuses a path whose base name an earlier, different one had.
  void claim(const std::string& path);

 private:
  std::unordered_map<std::string, std::string> path_of_name_;
};

/// Sets `file` in each row whose image is found.
void locate_images(Split& split, const DataOptions& data);

/// Refuses, together, the images that were not located or are damaged. Sets each row's size from its image.
void check_images(Split& split, const DataOptions& data);

/// Clips boxes to their rows' sizes, with one warning. A box wholly outside its image is refused.
void clip_boxes(Split& split);

}  // namespace pathvg
