#pragma once

#include <string>
#include <vector>

#include "data/splits/split.h"

// Rows that share an image, a patient or a slide are not independent, so they must never lie on both sides of a split.

namespace pathvg::datasets {

/// Where a row's image or group has a name that gives its patient away, as a TCGA barcode does, makes that its group.
void group_by_known_names(Split& split);

/// For each row of `split`, whether it shares an image or a group with a row of `other`.
std::vector<bool> shared_with(const Split& split, const Split& other);

/// The image and the group of a row. Rows with a key in common are not independent.
std::vector<std::string> grouping_keys(const Annotation& row);

/// Finds the connected components of rows that share keys. Returns, for each row, the first row of its component.
std::vector<size_t> connected_components(const std::vector<Annotation>& rows);

/// The number of sets of rows that share no image or group with each other.
size_t count_independent(const Split& split);

}  // namespace pathvg::datasets
