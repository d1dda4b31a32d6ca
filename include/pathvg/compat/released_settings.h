#pragma once

#include "pathvg/api/commands.h"

// The settings of the released Python tool.

namespace pathvg {

/// Our settings for the released tool's. Those of ours pass through, those without effect go, and a value that asks
/// for a model or recipe that we do not build is refused by name.
Json from_released_settings(const Json& given);
/// The released eval script also takes the training flags, which do nothing there.
Json from_released_eval_flags(const Json& flags);

bool is_python_config(const std::string& path);
/// With the released tool's defaults where ours differ.
Json read_python_config(const fs::path& path);

}  // namespace pathvg
