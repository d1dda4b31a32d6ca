#pragma once

#include "pathvg/core/options.h"

namespace pathvg {

/// The settings of a config file over those of the files that it extends, each checked by being
/// assigned to `options`.
Json read_config(const fs::path& path, const OptionSet& options);

/// Writes a config that read_config takes. `record` is kept for people, and ignored when read.
void write_config(const fs::path& path, const Json& settings, const Json& record);

}  // namespace pathvg
