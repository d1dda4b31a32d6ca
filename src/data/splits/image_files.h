#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "data/splits/options.h"
#include "data/splits/split.h"

// Finds the image files of a split's rows, and checks the rows against them.

namespace pathvg::datasets {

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

/// Each list has a message for every image or row at fault.
struct ImageFaults {
  std::vector<std::string> missing;
  std::vector<std::string> unreadable;
  std::vector<std::string> wrong_sizes;
};

/// Sets each located row's size from its image. `measure` is called once for each file, and may refuse it.
ImageFaults measure_images(Split& split, const std::function<Size(const std::string&)>& measure);

/// Locates and measures those of the images that can be read. The other rows keep the size that they state.
void measure_images_at_hand(Split& split, const DataOptions& data);

/// The rows at fault, by their indices.
struct BoxFaults {
  std::vector<size_t> outside;      ///< These boxes stay as they are.
  std::vector<size_t> overhanging;  ///< These have been clipped.
};

/// Clips boxes to their rows' sizes, where those are known.
BoxFaults fit_boxes(Split& split);

// `pathvg check` lists the faults above. The other commands stop at them, through these two functions.

/// Refuses missing or damaged images, listing them in one message. Sets each row's size from its image.
void check_images(Split& split, const DataOptions& data);

/// Clips boxes to their rows' sizes, with one warning. A box wholly outside its image is refused.
void clip_boxes(Split& split);

/// A box that lies beyond the row's stated size cannot have been drawn at that size, which is then simply wrong.
bool fits_stated_size(const Annotation& row);

}  // namespace pathvg::datasets
