#include "data/labels/cutting.h"

#include "base/core/log.h"
#include "base/geometry/affine.h"
#include "base/geometry/box_index.h"
#include "base/geometry/geometry.h"
#include "base/geometry/patch.h"
#include "base/geometry/polygons.h"
#include "base/text/trained_texts.h"
#include "data/slide/tiling.h"
#include "data/splits/tile_names.h"

namespace pathvg::datasets {
namespace {

constexpr int window_tries = 20;

slide::Window tight_window(const Box& box) {
  return {cv::Point(cvFloor(box.x1), cvFloor(box.y1)), cv::Point(cvCeil(box.x2), cvCeil(box.y2))};
}

int longer_side(const slide::Window& window) { return std::max(window.width, window.height); }

slide::Window window_around(const Box& box, int side, const slide::Window& bounds, Random& random) {
  const slide::Window tight = tight_window(box);
  if (const int needed = longer_side(tight); needed > side) side = needed + needed / 4;
  const cv::Size size(std::min(side, bounds.width), std::min(side, bounds.height));
  const int x =
      random.integer(std::max(bounds.x, tight.br().x - size.width), std::min(tight.x, bounds.br().x - size.width));
  const int y =
      random.integer(std::max(bounds.y, tight.br().y - size.height), std::min(tight.y, bounds.br().y - size.height));
  return {{x, y}, size};
}

/// Chooses windows for boxes. Each window cuts few other boxes, and repeats few that an earlier one holds.
class WindowChooser {
 public:
  WindowChooser(std::vector<Box> boxes, int side, const slide::Window& bounds)
      : boxes_(std::move(boxes)), side_(side), bounds_(bounds), is_held_(boxes_.size()) {
    for (size_t i = 0; i < boxes_.size(); ++i) index_.insert(boxes_[i], i);
  }

  /// Adds a box that needs no window, and that windows should keep clear of.
  void avoid(const Box& box) {
    index_.insert(box, boxes_.size());
    boxes_.push_back(box);
    is_held_.push_back(true);
  }

  [[nodiscard]] bool is_held(size_t box) const { return is_held_[box]; }

  [[nodiscard]] slide::Window choose(const Box& box, Random& random) const {
    std::vector<slide::Window> windows;
    for (int i = 0; i < window_tries; ++i) windows.push_back(window_around(box, side_, bounds_, random));
    return *std::ranges::min_element(windows, {}, [&](const slide::Window& window) {
      return std::ranges::count_if(index_.near(slide::box_of(window)), [&](size_t other) {
        return intersection(boxes_[other], slide::box_of(window)).area() > 0 &&
               (is_held_[other] || !holds(window, other));
      });
    });
  }

  /// Notes that the window has been cut, and returns the boxes that it holds.
  std::vector<size_t> take(const slide::Window& window) {
    std::vector<size_t> held;
    std::ranges::copy_if(index_.near(slide::box_of(window)), std::back_inserter(held),
                         [&](size_t box) { return holds(window, box); });
    for (const size_t box : held) is_held_[box] = true;
    return held;
  }

 private:
  /// Whether the window holds the box whole. A window that grew for a large box does not count as holding small ones,
  /// so that those get tiles at the chosen magnification.
  [[nodiscard]] bool holds(const slide::Window& window, size_t box) const {
    if (longer_side(window) > side_ && longer_side(tight_window(boxes_[box])) <= side_) return false;
    return intersection(boxes_[box], slide::box_of(window)) == boxes_[box];
  }

  std::vector<Box> boxes_;
  int side_;
  slide::Window bounds_;
  BoxIndex index_;
  std::vector<bool> is_held_;
};

std::vector<Annotation> with_tissue_in_squares(std::vector<Annotation> targets, int side, const slide::Window& bounds) {
  std::vector<Annotation> divided;
  for (Annotation& target : targets) {
    const slide::Window all = tight_window(target.box);
    if (target.kind != Kind::tissue || (longer_side(all) <= side && (all & bounds) == all)) {
      divided.push_back(std::move(target));
      continue;
    }
    const Shape whole = std::exchange(static_cast<Shape&>(target), {});
    for (int y = all.y / side * side; y < all.br().y; y += side) {
      for (int x = all.x / side * side; x < all.br().x; x += side) {
        const Shape square{slide::box_of(slide::Window(x, y, side, side) & bounds)};
        for (const Shape& part : parts_within(whole, {&square, 1}))
          static_cast<Shape&>(divided.emplace_back(target)) = part;
      }
    }
  }
  return divided;
}

/// A tile shows a target if it has a quarter of it, or is half filled by it. A sliver would not be recognisable.
bool shows(const Box& window, const Box& target) {
  const double visible = intersection(window, target).area();
  return visible >= target.area() / 4 || visible >= window.area() / 2;
}

template <class Items>
std::vector<Box> boxes_of(const Items& items) {
  std::vector<Box> boxes;
  for (const auto& item : items) boxes.push_back(item.box);
  return boxes;
}

template <class Items>
BoxIndex index_of(const Items& items) {
  BoxIndex index;
  for (size_t i = 0; i < items.size(); ++i) index.insert(items[i].box, i);
  return index;
}

double pixels_per_slide_pixel(const CutTile& tile) {
  return 1.0 * std::max(tile.size.width, tile.size.height) / longer_side(tile.window);
}

/// Says what a slide's labels mean for each of its tiles.
class TileLabeller {
 public:
  TileLabeller(const SlideLabels& labels, std::vector<Region> rejected)
      : labels_(labels), rejected_(std::move(rejected)) {}

  /// The rows lack what is the same for all of a tile: its image, size, group and scale.
  [[nodiscard]] std::vector<Annotation> rows_of(const CutTile& tile) const {
    const Box window = slide::box_of(tile.window);
    // Nothing may say that a text is absent from a tile that a target or an undecided region of that text touches.
    std::set<std::string> present;
    for (const size_t i : undecided_.near(window)) {
      if (intersection(labels_.undecided[i].box, window).area() > 0)
        present.insert(text::text_key(labels_.undecided[i].text));
    }
    const std::vector<Box> unknown = unknown_parts(tile);
    const bool is_partial = is_wholly_unknown(tile, unknown);
    const bool is_exhaustive = !is_partial && (tile.is_complete || (labels_.has_every_target && present.empty()));
    if (is_partial) present.clear();
    std::vector<Annotation> rows;
    for (const size_t target : targets_.near(window)) {
      Annotation row = labels_.targets[target];
      const bool is_shown = row.kind == Kind::tissue || shows(window, row.box);
      if (is_shown || (!is_partial && intersection(row.box, window).area() > 0))
        present.insert(text::text_key(row.expressions[0]));
      row.bbox_id = std::to_string(target);
      for (const Shape& part : is_shown ? shapes_in_tile(row, tile) : std::vector<Shape>())
        static_cast<Shape&>(rows.emplace_back(row)) = part;
    }
    for (const std::string& text : tile.absent) {
      if (present.insert(text::text_key(text)).second) rows.emplace_back().expressions = {text};
    }
    for (Annotation& row : rows) {
      row.exhaustive = is_exhaustive;
      row.unknown = unknown;
    }
    if (is_partial) add_rejections(tile, rows);
    return rows;
  }

 private:
  static Box in_tile(const Box& box, const CutTile& tile) {
    return clip(
        warp(warp(box, Affine::shift(-tile.window.x, -tile.window.y)), Affine::scale(pixels_per_slide_pixel(tile))),
        tile.size);
  }

  /// Where the tile's edge cuts an object in two, only the larger part keeps its outline.
  static std::vector<Shape> shapes_in_tile(const Shape& target, const CutTile& tile) {
    const Shape moved =
        warp(warp(target, Affine::shift(-tile.window.x, -tile.window.y)), Affine::scale(pixels_per_slide_pixel(tile)));
    const Shape boxed{in_tile(target.box, tile), {}, target.kind};
    if (boxed.box.area() == 0) return {};
    if (target.rings.empty()) return {target.kind == Kind::point ? moved : boxed};
    const Shape frame{whole(tile)};
    std::vector<Shape> parts =
        clip(moved.box, tile.size) == moved.box ? std::vector{moved} : parts_within(moved, {&frame, 1});
    if (target.kind == Kind::tissue || parts.empty()) return parts;
    return {{boxed.box, std::move(parts[0].rings)}};
  }

  static Box whole(const CutTile& tile) { return {0, 0, 1.0 * tile.size.width, 1.0 * tile.size.height}; }

  static bool is_wholly_unknown(const CutTile& tile, const std::vector<Box>& unknown) {
    return std::ranges::count(unknown, whole(tile)) > 0;
  }

  /// Covers what lies outside the searched outlines with a few boxes, to within a 64th of the tile.
  [[nodiscard]] std::vector<Box> unsearched_parts(const CutTile& tile) const {
    constexpr int cells = 32;
    const double across = 1.0 * cells / tile.window.width;
    const double down = 1.0 * cells / tile.window.height;
    const Affine to_grid{{across, 0, -across * tile.window.x, 0, down, -down * tile.window.y}};
    const cv::Rect grid(0, 0, cells, cells);
    Patch rest = pixels_of(Shape::rectangle({0, 0, cells, cells}));
    for (const Region& outline : labels_.searched) rest = without(rest, pixels_of(warp(Shape(outline), to_grid), grid));
    std::vector<Box> boxes;
    const double width = 1.0 * tile.size.width / cells;
    const double height = 1.0 * tile.size.height / cells;
    for (const auto& [y, x1, x2] : rest) {
      const Box strip{x1 * width, y * height, x2 * width, (y + 1) * height};
      const auto above = std::ranges::find_if(
          boxes, [&](const Box& box) { return box.x1 == strip.x1 && box.x2 == strip.x2 && box.y2 == strip.y1; });
      (above == boxes.end() ? boxes.emplace_back(strip) : *above).y2 = strip.y2;
    }
    return boxes;
  }

  /// A tile of an earlier round keeps what was known of it then.
  [[nodiscard]] std::vector<Box> unknown_parts(const CutTile& tile) const {
    if (labels_.is_only_hits) return tile.is_new ? std::vector{whole(tile)} : tile.unknown;
    if (!labels_.has_every_target) return tile.unknown;
    std::vector<Box> unknown;
    if (!labels_.searched.empty()) unknown = tile.is_new ? unsearched_parts(tile) : tile.unknown;
    for (const Box& area : labels_.ignored) {
      if (const Box part = in_tile(area, tile); part.area() > 0) unknown.push_back(part);
    }
    return unknown;
  }

  /// Each goes to the first row of its text.
  void add_rejections(const CutTile& tile, std::vector<Annotation>& rows) const {
    for (const size_t i : rejections_.near(slide::box_of(tile.window))) {
      const Box box = in_tile(rejected_[i].box, tile);
      const auto row = std::ranges::find(rows, text::text_key(rejected_[i].text),
                                         [](const Annotation& one) { return text::text_key(one.expressions[0]); });
      const auto is_same = [&](const Box& other) { return iou(box, other) > 0.9; };
      if (box.area() > 0 && row != rows.end() && std::ranges::none_of(row->rejected, is_same))
        row->rejected.push_back(box);
    }
  }

  const SlideLabels& labels_;
  std::vector<Region> rejected_;
  BoxIndex targets_ = index_of(labels_.targets);
  BoxIndex undecided_ = index_of(labels_.undecided);
  BoxIndex rejections_ = index_of(rejected_);
};

}  // namespace

SlideCuts::SlideCuts(const slide::Slide& slide, std::string name, const CuttingOptions& options, uint64_t seed)
    : name_(std::move(name)), bounds_(slide.bounds()), tile_size_(options.tile_size), random_(seed, Stream::tiling) {
  const slide::SlideScale scale = slide::find_scale(slide, options.mpp);
  const double downsample = slide::downsample_to(options.magnification, slide, scale);
  mpp_ = scale.or_guessed();
  side_ = cvRound(std::clamp(options.tile_size * downsample, 1.0, 1e6));
}

CutTile& SlideCuts::add_tile(const slide::Window& window) {
  const double factor = 1.0 * tile_size_ / std::max(side_, longer_side(window));
  const Size size{std::max(1, cvRound(window.width * factor)), std::max(1, cvRound(window.height * factor))};
  return tiles_.try_emplace(tile_image({name_, window}), CutTile{window, size}).first->second;
}

std::vector<Annotation> SlideCuts::take_over(std::span<const Annotation> rows) {
  std::vector<Annotation> targets;
  std::map<std::string, size_t> target_with_id;
  for (const Annotation& row : rows) {
    const slide::Window window = tile_place(row).value_or(TilePlace()).window;
    CutTile& tile = add_tile(window);
    tile.is_new = false;
    if (row.size != Size{}) tile.size = row.size;
    const auto on_slide = [&](const Box& box) {
      return intersection(shifted(scaled(box, 1.0 * window.width / tile.size.width), window.x, window.y),
                          slide::box_of(window & bounds_));
    };
    tile.is_complete = row.unknown.empty() && (row.exhaustive || tile.is_complete);
    for (const Box& box : row.rejected) earlier_rejected_.push_back({{on_slide(box)}, row.expressions[0]});
    for (const Box& box : row.unknown) {
      if (std::ranges::count(tile.unknown, box) == 0) tile.unknown.push_back(box);
    }
    if (!row.has_box()) {
      tile.absent.insert(row.expressions[0]);
      continue;
    }
    // Some tile holds each target whole, and the others hold parts of it under the same id.
    Shape shape =
        warp(warp(Shape(row), Affine::scale(1.0 * window.width / tile.size.width)), Affine::shift(window.x, window.y));
    if (shape.kind != Kind::point) shape.box = on_slide(row.box);
    const auto [entry, is_new] = target_with_id.try_emplace(row.bbox_id, targets.size());
    if (is_new || row.bbox_id.empty()) {
      Annotation& target = targets.emplace_back(row);
      static_cast<Shape&>(target) = shape;
      target.unknown = target.rejected = {};
      target.unlabelled = {};
    } else if (shape.box.area() > targets[entry->second].box.area()) {
      static_cast<Shape&>(targets[entry->second]) = shape;
    }
  }
  return targets;
}

void SlideCuts::cut_around(SlideLabels& labels) {
  labels.targets = with_tissue_in_squares(std::move(labels.targets), side_, bounds_);
  WindowChooser targets(boxes_of(labels.targets), side_, bounds_);
  for (const Region& region : labels.undecided) targets.avoid(region.box);
  for (const Box& box : labels.ignored) targets.avoid(box);
  for (const auto& [image, tile] : tiles_) targets.take(tile.window);
  for (size_t index = 0; index < labels.targets.size(); ++index) {
    if (!targets.is_held(index)) targets.take(add_tile(targets.choose(labels.targets[index].box, random_)).window);
  }
  // Every target is held by now, so its chooser gives the windows that touch the fewest targets.
  WindowChooser rejected(boxes_of(labels.rejected), side_, bounds_);
  for (size_t index = 0; index < labels.rejected.size(); ++index) {
    if (rejected.is_held(index)) continue;
    CutTile& tile = add_tile(targets.choose(labels.rejected[index].box, random_));
    for (const size_t held : rejected.take(tile.window)) tile.absent.insert(labels.rejected[held].text);
  }
}

void SlideCuts::cut_normal_tissue(const slide::Slide& slide, const std::set<std::string>& texts, size_t count,
                                  std::span<const Annotation> targets) {
  const slide::TissueMap tissue(slide, {.downsample = side_ / 32.0, .least_area = std::pow(side_ / 4.0, 2)});
  std::vector<slide::Tile> grid = slide::make_tile_grid(bounds_, tissue, side_, 0);
  if (grid.empty()) log_warning("{}: has no tissue to cut", slide.path().string());
  const BoxIndex index = index_of(targets);
  std::erase_if(grid, [&](const slide::Tile& tile) {
    const Box window = slide::box_of(tile.window);
    return std::ranges::any_of(index.near(window),
                               [&](size_t i) { return intersection(targets[i].box, window).area() > 0; });
  });
  random_.shuffle(grid);
  grid.resize(std::min(grid.size(), count));
  for (const slide::Tile& tile : grid) add_tile(tile.window).absent.insert(texts.begin(), texts.end());
}

std::vector<Annotation> SlideCuts::rows(const SlideLabels& labels) const {
  std::vector<Region> rejected = labels.rejected;
  rejected.insert(rejected.end(), earlier_rejected_.begin(), earlier_rejected_.end());
  const TileLabeller labeller(labels, std::move(rejected));
  std::vector<Annotation> rows;
  for (const auto& [image, tile] : tiles_) {
    for (Annotation& row : labeller.rows_of(tile)) {
      row.image = image;
      row.size = tile.size;
      row.mpp = mpp_ / pixels_per_slide_pixel(tile);
      rows.push_back(std::move(row));
    }
  }
  return rows;
}

}  // namespace pathvg::datasets
