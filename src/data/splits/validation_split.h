#pragma once

#include <string>

#include "data/splits/data_set.h"
#include "data/splits/independence.h"
#include "data/splits/split.h"

namespace pathvg::datasets {

/// Moves about `share` of the groups (or images, for rows without one) out of `train`. Rows joined by an
/// image or a group stay together.
Split hold_out(Split& train, uint64_t seed, double share = 0.05);

/// The rows to choose the best checkpoint on, with their images located. `choice` is a split's name,
/// "none", or "auto": the set's own val if it shares nothing with a test split, else a hold-out of
/// groups or, for tiles from a few slides, of areas.
Split choose_validation(Split& train, const DataSet& data, const std::string& choice, uint64_t seed);

}  // namespace pathvg::datasets
