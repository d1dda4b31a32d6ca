#include "base/geometry/box_json.h"

#include <nlohmann/json.hpp>

#include "base/core/fail.h"

namespace pathvg {

Box parse_box(const Json& value, std::string_view key) {
  const auto is_coordinate = [](const Json& number) {
    return number.is_number() && std::abs(number.get<double>()) <= max_coordinate;
  };
  if (!value.is_array() || value.size() != 4 || !std::ranges::all_of(value, is_coordinate)) {
    refuse("{} must be four numbers of pixels, [x1, y1, x2, y2], not {}", key, excerpt(value));
  }
  return {value[0].get<double>(), value[1].get<double>(), value[2].get<double>(), value[3].get<double>()};
}

Json box_to_json(const Box& box) { return {box.x1, box.y1, box.x2, box.y2}; }

}  // namespace pathvg
