#pragma once

#include <nlohmann/json.hpp>

#include "pathvg/core/json.h"

namespace pathvg {

/// Parses with the limits of parse_json. Throws Json::exception on bad syntax.
Json build_json(std::string_view text);

}  // namespace pathvg
