#pragma once

#include "data/importers/importing.h"

// How imported rows become train, val and test.

namespace pathvg::datasets {

/// Spells each row's split in our way, or forgets it. Rows without one are left out of a set that has splits of its
/// own.
void settle_own_splits(Split& set, bool is_wanted);

/// A patient or a picture that the set has in two splits stays only in the one that is held out longer.
std::array<Split, 3> divide_by_own_splits(Split set);

/// Whether the rows come with train, val and test splits of their own.
bool has_own_splits(const Split& split);
/// Divides rows into train, val and test: by their own splits, or else by patient, slide or picture. With too few of
/// those for all three, val is left empty first, and then test.
std::array<Split, 3> divide_rows(Split train, const ImportOptions& options);

}  // namespace pathvg::datasets
