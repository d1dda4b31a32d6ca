#pragma once

#include <vector>

#include "pathvg/core/files.h"
#include "pathvg/datasets/annotation.h"

// The released tool's splits: a list of (image, "UNKNOWN.pth", [x, y, w, h], expression, [], knowledge).

namespace pathvg {

/// A row that lists one or two knowledge sentences repeats its last, as the released loader does.
/// A bad row is left out, and described in `problems`.
std::vector<Annotation> read_pth_rows(const fs::path& path, std::vector<std::string>& problems);

/// What a .pth file keeps of a row: whole pixels, one expression, at least three knowledge entries.
Annotation as_pth_row(Annotation row);

/// The rows must come from as_pth_row.
void write_pth_rows(const fs::path& path, const std::vector<Annotation>& rows);

}  // namespace pathvg
