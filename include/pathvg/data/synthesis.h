#pragma once

#include "pathvg/core/files.h"
#include "pathvg/data/options.h"

namespace pathvg {

/// Draws H&E-like images with generated expressions and knowledge, as images/ and the splits train, val,
/// testA (high magnification) and testB (low). Each image holds several kinds of structure.
void write_synthetic_set(const fs::path& folder, const SynthesisOptions& options);

}  // namespace pathvg
