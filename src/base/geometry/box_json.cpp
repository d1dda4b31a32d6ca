#include "base/geometry/box_json.h"

#include <nlohmann/json.hpp>

#include "base/core/fail.h"

namespace pathvg {

namespace {

bool is_coordinate(const Json& number) {
  return number.is_number() && std::abs(number.get<double>()) <= max_coordinate;
}

}  // namespace

Box parse_box(const Json& value, std::string_view key) {
  if (!value.is_array() || value.size() != 4 || !std::ranges::all_of(value, is_coordinate)) {
    refuse("{} must be four numbers of pixels, [x1, y1, x2, y2], not {}", key, excerpt(value));
  }
  return {value[0].get<double>(), value[1].get<double>(), value[2].get<double>(), value[3].get<double>()};
}

Json box_to_json(const Box& box) { return {box.x1, box.y1, box.x2, box.y2}; }

cv::Point2d parse_point(const Json& value, std::string_view key) {
  if (!value.is_array() || value.size() != 2 || !std::ranges::all_of(value, is_coordinate))
    refuse("{} must be two numbers of pixels, [x, y], not {}", key, excerpt(value));
  return {value[0].get<double>(), value[1].get<double>()};
}

std::vector<Ring> parse_rings(const Json& value, std::string_view key) {
  const auto is_ring = [](const Json& ring) { return ring.is_array() && ring.size() >= 3; };
  if (!value.is_array() || value.empty() || !std::ranges::all_of(value, is_ring))
    refuse("{} must be a list of rings, each with at least three corners [x, y], not {}", key, excerpt(value));
  std::vector<Ring> rings;
  for (const Json& ring : value) {
    rings.emplace_back();
    for (const Json& corner : ring) rings.back().push_back(parse_point(corner, "a corner"));
  }
  return rings;
}

Json rings_to_json(const std::vector<Ring>& rings) {
  Json list = Json::array();
  for (const Ring& ring : rings) {
    Json& corners = list.emplace_back(Json::array());
    for (const auto& [x, y] : ring) corners.push_back({x, y});
  }
  return list;
}

}  // namespace pathvg
