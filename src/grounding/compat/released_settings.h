#pragma once

#include <string>
#include <vector>

#include "base/core/json.h"

// The settings of the released Python tool.

namespace pathvg::compat {

/// Translates the released tool's settings into ours. Our own settings pass through, and those without effect are
/// dropped. A value that asks for a model or recipe that we do not build is refused by name.
Json from_released_settings(const Json& given);
/// Translates the flags of the released eval script. It also takes the training flags, which are dropped here.
Json from_released_eval_flags(const Json& flags);

/// The flags of the released tool that train and eval take beside their own.
std::vector<std::string> released_train_flags();
std::vector<std::string> released_eval_flags();

bool is_python_config(const fs::path& path);
/// Reads a Python config as our settings. Where it is silent and the two tools' defaults differ, the released tool's
/// default applies.
Json read_python_config(const fs::path& path);

}  // namespace pathvg::compat
