#pragma once

#include <spdlog/spdlog.h>

#include "pathvg/core/files.h"

namespace pathvg {

/// Sends the log to standard error, which leaves standard output to results.
void log_to_stderr();
/// Also appends it, from its start, to a file, with the time of each line.
void log_to_file(const fs::path& path);

}  // namespace pathvg
