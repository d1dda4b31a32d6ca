#pragma once

#include "pathvg/core/files.h"

namespace pathvg {

/// Puts every file of a zip archive straight into `folder`, under its base name, and returns their number. Each is
/// written whole, and one that is already there at its size stays. Before writing anything, it refuses links, paths
/// that lead outside, two files of one name, and more than the disk holds.
size_t unpack_flat(const fs::path& archive, const fs::path& folder);

}  // namespace pathvg
