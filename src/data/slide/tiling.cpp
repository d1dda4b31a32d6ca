#include "data/slide/tiling.h"

#include <set>

#include "base/core/fail.h"
#include "base/core/log.h"

namespace pathvg::slide {
namespace {

constexpr size_t most_tiles = 1'000'000;
constexpr size_t most_tiles_with_glass = 4 * most_tiles;
constexpr int pixels_at_magnification = 1024;

std::vector<double> chosen_fields(const ScaleOptions& options, const std::vector<double>& trained) {
  std::vector<double> fields = options.field_of_view;
  for (const double power : options.magnification) fields.push_back(pixels_at_magnification * mpp_at(power));
  if (!fields.empty()) return fields;
  if (!trained.empty()) return trained;
  log_warning(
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

void refuse_too_many(const std::vector<Tile>& tiles) {
  if (tiles.size() > most_tiles)
    refuse("tiles of {} pixels would pass the limit of 1,000,000 at one scale; choose wider ones, or a --region",
           tiles[0].side);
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

int checked_tile_side(const Slide& slide, double width) {
  if (width < 32 || width > 65536)
    refuse("{}: a tile would be {:.0f} pixels wide, and the limits are 32 and 65536; check the scale",
           slide.path().string(), width);
  return cvRound(width);
}

std::vector<int> tile_sides(const Slide& slide, const SlideScale& scale, const ScaleOptions& options,
                            const std::vector<double>& fields_of_view) {
  std::vector<double> widths = options.tile_size;
  if (widths.empty()) {
    const double mpp = scale.required(slide);
    for (const double field : chosen_fields(options, fields_of_view)) widths.push_back(field / mpp);
  }
  std::set<int, std::greater<>> sides;
  for (const double width : widths) sides.insert(checked_tile_side(slide, width));
  return {sides.begin(), sides.end()};
}

void refuse_hopeless_grid(const Window& bounds, int side, double overlap) {
  // Reading the tissue map of a slide with so many tiles would take minutes.
  const size_t tiles =
      tile_starts(0, bounds.width, side, overlap).size() * tile_starts(0, bounds.height, side, overlap).size();
  if (tiles > most_tiles_with_glass)
    refuse(
        "tiles of {} pixels would pass the limit of 1,000,000 at one scale, or 4,000,000 with the glass; choose wider "
        "ones, or a --region",
        side);
}

std::vector<Tile> make_tile_grid(const Window& bounds, const TissueMap& tissue, int side, double overlap) {
  const std::vector<int> columns = tile_starts(bounds.x, bounds.width, side, overlap);
  std::vector<Tile> tiles;
  for (const int y : tile_starts(bounds.y, bounds.height, side, overlap)) {
    if (!tissue.has_tissue({bounds.x, y, bounds.width, side})) continue;
    for (const int x : columns) {
      if (const Window window = Window(x, y, side, side) & bounds; tissue.has_tissue(window))
        tiles.push_back({window, side});
    }
    refuse_too_many(tiles);
  }
  return tiles;
}

std::vector<Tile> make_regular_grid(const Window& bounds, const TissueMap& tissue, int side, double overlap,
                                    double least_share) {
  const int step = cvRound(side * (1 - overlap));
  // A tile is needed only where the one before it ends short of the edge.
  const auto is_needed = [&](int offset, int length) { return offset == 0 || offset - step + side < length; };
  std::vector<Tile> tiles;
  for (int down = 0; is_needed(down, bounds.height); down += step) {
    if (!tissue.has_tissue({bounds.x, bounds.y + down, bounds.width, side})) continue;
    for (int across = 0; is_needed(across, bounds.width); across += step) {
      const Window window(bounds.x + across, bounds.y + down, side, side);
      const double share = tissue.share_of(box_of(window)) * box_of(window & bounds).area() / box_of(window).area();
      if (share > 0 && share >= least_share) tiles.push_back({window, side});
    }
    refuse_too_many(tiles);
  }
  return tiles;
}

}  // namespace pathvg::slide
