#pragma once

#include "base/core/json.h"
#include "base/geometry/region.h"
#include "pathvg/core/box.h"

namespace pathvg {

/// No coordinate in a file may lie further from 0 than this.
inline constexpr double max_coordinate = 1e9;

/// Parses four finite numbers, without checking the order of the corners. `key` names the field in messages.
Box parse_box(const Json& value, std::string_view key);
Json box_to_json(const Box& box);

/// Parses [x, y].
cv::Point2d parse_point(const Json& value, std::string_view key);

/// Parses a list of rings, each a list of at least three [x, y].
std::vector<Ring> parse_rings(const Json& value, std::string_view key);
Json rings_to_json(const std::vector<Ring>& rings);

}  // namespace pathvg
