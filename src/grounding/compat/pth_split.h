#pragma once

#include <vector>

#include "base/core/files.h"
#include "data/splits/annotation.h"

// The released tool's splits: a list of (image, "UNKNOWN.pth", [x, y, w, h], expression, [], knowledge).

namespace pathvg::compat {

/// A row that lists one or two knowledge sentences repeats its last, as the released loader does.
/// A bad row is left out, and described in `problems`.
std::vector<datasets::Annotation> read_pth_rows(const fs::path& path, std::vector<std::string>& problems);

/// Writes a split in the released format. The rows must already have been converted by as_pth_row.
void write_pth_rows(const fs::path& path, const std::vector<datasets::Annotation>& rows);

/// Whether the file is, byte for byte, what write_pth_rows makes of its rows. Python writes them otherwise.
bool is_own_pth_split(const fs::path& path);

/// Reads a .pth split or a JSONL one, whichever the file is. This is the RowReader of the commands.
std::vector<datasets::Annotation> read_pth_or_jsonl_rows(const fs::path& path, std::vector<std::string>& problems);

}  // namespace pathvg::compat
