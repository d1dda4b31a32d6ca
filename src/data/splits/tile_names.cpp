#include "data/splits/tile_names.h"

#include <fmt/format.h>

#include <regex>

namespace pathvg::datasets {

std::string tile_image(const TilePlace& place) {
  return fmt::format("images/{}_x{}_y{}_w{}.jpg", place.slide, place.window.x, place.window.y, place.window.width);
}

std::optional<TilePlace> tile_place(const Annotation& row) {
  static const std::regex ending(R"(_x(\d{1,8})_y(\d{1,8})_w([1-9]\d{0,7})\.jpg)");
  const std::string name = base_name(row.image);
  const size_t start = name.rfind("_x");
  const std::string numbers = start == std::string::npos ? "" : name.substr(start);
  std::smatch match;
  if (!std::regex_match(numbers, match, ending)) return std::nullopt;
  const int width = std::stoi(match[3]);
  const int height =
      row.size == Size{} ? width : cvRound(std::min(1e8, 1.0 * width * row.size.height / row.size.width));
  return TilePlace{name.substr(0, start), {std::stoi(match[1]), std::stoi(match[2]), width, height}};
}

}  // namespace pathvg::datasets
