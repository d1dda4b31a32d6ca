#pragma once

#include "base/core/json.h"
#include "pathvg/core/box.h"

namespace pathvg {

/// No coordinate in a file may lie further from 0 than this.
inline constexpr double max_coordinate = 1e9;

/// Parses four finite numbers, without checking the order of the corners. `key` names the field in messages.
Box parse_box(const Json& value, std::string_view key);
Json box_to_json(const Box& box);

}  // namespace pathvg
