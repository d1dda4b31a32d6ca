#include "pathvg/slide/tiling.h"

#include <set>

#include "pathvg/core/fail.h"
#include "pathvg/core/log.h"
#include "pathvg/core/strings.h"

namespace pathvg {
namespace {

constexpr size_t most_tiles = 1'000'000;
constexpr int pixels_at_magnification = 1024;

std::vector<double> positive_numbers(const std::string& list, const char* flag) {
  std::vector<double> numbers;
  for (const std::string& word : split(ascii_lower(list), ',')) {
    const double number = parse_number(trim(word.substr(0, word.find_last_not_of("x ") + 1))).value_or(0);
    if (number <= 0) refuse("{} must be numbers above 0 with commas between, not \"{}\"", flag, list);
    numbers.push_back(number);
  }
  return numbers;
}

std::vector<double> chosen_fields(const SearchOptions& options, const std::vector<double>& trained) {
  std::vector<double> fields = positive_numbers(options.field_of_view, "field_of_view");
  for (const double power : positive_numbers(options.magnification, "magnification"))
    fields.push_back(pixels_at_magnification * mpp_at(power));
  if (!fields.empty()) return fields;
  if (!trained.empty()) return trained;
  logger().warn(
      "the model's training data gave no scale, so RefPath's fields of 256 and 1024 microns are used; "
      "set --field_of_view to the width of the training images");
  return {256, 1024};
}

std::vector<int> tile_starts(int first, int length, int side, double overlap) {
  const int step = cvRound(side * (1 - overlap));
  std::vector<int> starts;
  for (int start = 0; start + side < length; start += step) starts.push_back(first + start);
  starts.push_back(first + std::max(0, length - side));
  return starts;
}

}  // namespace

std::string Tile::name() const { return fmt::format("{}_{}_{}", side, window.x, window.y); }

double Tile::clearance(const Box& box, const Window& bounds) const {
  double gap = side;
  if (window.x > bounds.x) gap = std::min(gap, box.x1 - window.x);
  if (window.y > bounds.y) gap = std::min(gap, box.y1 - window.y);
  if (window.br().x < bounds.br().x) gap = std::min(gap, window.br().x - box.x2);
  if (window.br().y < bounds.br().y) gap = std::min(gap, window.br().y - box.y2);
  return gap / side;
}

void check_scales(const SearchOptions& options) {
  const std::array unused{positive_numbers(options.field_of_view, "field_of_view").empty(),
                          positive_numbers(options.magnification, "magnification").empty(),
                          positive_numbers(options.tile_size, "tile_size").empty()};
  if (std::ranges::count(unused, false) > 1)
    refuse("give only one of --field_of_view, --magnification and --tile_size");
}

std::vector<int> tile_sides(const Slide& slide, const SlideScale& scale, const SearchOptions& options,
                            const std::vector<double>& fields_of_view) {
  std::vector<double> widths = positive_numbers(options.tile_size, "tile_size");
  if (widths.empty()) {
    const double mpp = scale.required(slide);
    for (const double field : chosen_fields(options, fields_of_view)) widths.push_back(field / mpp);
  }
  std::set<int, std::greater<>> sides;
  for (const double width : widths) {
    if (width < 32 || width > 65536)
      refuse("{}: a tile would be {:.0f} pixels wide, and the limits are 32 and 65536; check the scale",
             slide.path().string(), width);
    sides.insert(cvRound(width));
  }
  return {sides.begin(), sides.end()};
}

std::vector<Tile> lay_tiles(const Window& bounds, const TissueMap& tissue, int side, double overlap) {
  const std::vector<int> columns = tile_starts(bounds.x, bounds.width, side, overlap);
  std::vector<Tile> tiles;
  for (const int y : tile_starts(bounds.y, bounds.height, side, overlap)) {
    if (!tissue.has_tissue({bounds.x, y, bounds.width, side})) continue;
    for (const int x : columns) {
      if (const Window window = Window(x, y, side, side) & bounds; tissue.has_tissue(window))
        tiles.push_back({window, side});
    }
    if (tiles.size() > most_tiles)
      refuse("tiles of {} pixels would pass the limit of 1,000,000 at one scale; choose wider ones, or a --region",
             side);
  }
  return tiles;
}

}  // namespace pathvg
