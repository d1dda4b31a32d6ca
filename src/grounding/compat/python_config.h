#pragma once

#include "base/core/json.h"

namespace pathvg::compat {

/// The assignments of a Python file, as an object. Values may be literals, lists, tuples, `{...}` and `dict(...)`;
/// anything else is refused with its line. Nothing is run.
Json parse_python_config(std::string_view text);

}  // namespace pathvg::compat
