#pragma once

#include "data/splits/split.h"

namespace pathvg::datasets {

/// Finds the images that are copies of one picture: files with the same bytes, and Roboflow's augmented versions. Their
/// rows all get the first copy's `file`, which keeps them in one split. If they have no group, they get that as their
/// group too, so that training also holds them out together.
void join_copies(Split& split);

/// For each added row whose image is a copy of a picture in the set, the number of an earlier row of that picture. The
/// earlier rows' paths start from `folder`.
std::vector<std::optional<size_t>> find_originals(std::span<const Annotation> added,
                                                  std::span<const Annotation> earlier, const fs::path& folder);

}  // namespace pathvg::datasets
