#pragma once

#include "base/core/files.h"

namespace pathvg::net {

/// Puts every file of a zip archive straight into `folder`, under its base name, and returns their number. Each file is
/// written atomically, and one that is already there with the right size is kept. Before writing anything, it refuses
/// links, paths that lead outside, two files of one name, and more than `most_bytes` or than the disk holds.
size_t unpack_flat(const fs::path& archive, const fs::path& folder, uintmax_t most_bytes = UINTMAX_MAX);

}  // namespace pathvg::net
