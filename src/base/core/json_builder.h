#pragma once

#include <nlohmann/json.hpp>

#include "base/core/json.h"

namespace pathvg {

enum class RepeatedKeys : uint8_t { refuse, join };

/// Parses with the limits of parse_json. Throws Json::exception on bad syntax.
Json build_json(std::string_view text, RepeatedKeys repeats);

}  // namespace pathvg
