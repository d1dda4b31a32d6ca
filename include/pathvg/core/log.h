#pragma once

#include <spdlog/logger.h>

#include "pathvg/core/files.h"

namespace pathvg {

/// Writes to standard error, which leaves standard output to results. A host program's own log is left alone.
spdlog::logger& logger();
/// Also appends the log, from its start, to a file, with the time of each line.
void log_to_file(const fs::path& path);

}  // namespace pathvg
