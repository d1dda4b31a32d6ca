#pragma once

#include "base/core/options.h"

namespace pathvg {

/// Reads a config file and the chain of files that it extends; a file's own settings override those that it inherits.
/// Each setting is checked by being assigned to `options`.
Json read_config(const fs::path& path, const OptionSet& options);

/// Writes a config that read_config takes. `record` is kept for people, and ignored when read.
void write_config(const fs::path& path, const Json& settings, const Json& record);

/// The settings that any release stored, as this one spells them. What a run noted for itself is under "record".
Json with_present_keys(Json settings);

}  // namespace pathvg
