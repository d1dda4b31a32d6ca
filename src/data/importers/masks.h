#pragma once

#include "data/labels/phrases.h"
#include "data/splits/split.h"

namespace pathvg::datasets {

/// Reads images with their label pictures, which may lie in a subfolder for each split. `phrases` names the classes,
/// and `text` names the objects that have none. An image whose labels are at fault is noted in the split's `bad_rows`.
Split read_masks(const fs::path& folder, const std::string& text, Phrases& phrases);

}  // namespace pathvg::datasets
