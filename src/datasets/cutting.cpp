#include "pathvg/datasets/cutting.h"

#include "pathvg/core/box_index.h"
#include "pathvg/core/geometry.h"
#include "pathvg/core/log.h"
#include "pathvg/datasets/tile_names.h"
#include "pathvg/slide/tiling.h"
#include "pathvg/text/trained_texts.h"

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
      : boxes_(std::move(boxes)), side_(side), bounds_(bounds), index_(side), is_held_(boxes_.size()) {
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
BoxIndex index_of(const Items& items, int cell) {
  BoxIndex index(cell);
  for (size_t i = 0; i < items.size(); ++i) index.insert(items[i].box, i);
  return index;
}

}  // namespace

SlideCuts::SlideCuts(const slide::Slide& slide, std::string name, const CuttingOptions& options, uint64_t seed)
    : name_(std::move(name)), bounds_(slide.bounds()), tile_size_(options.tile_size), random_(seed, Stream::tiling) {
  const slide::SlideScale scale = slide::find_scale(slide, options.mpp);
  const double downsample = slide::downsample_to(options.magnification, slide, scale);
  mpp_ = scale.mpp;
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
    if (!row.has_box()) {
      tile.absent.insert(row.expressions[0]);
      continue;
    }
    // Some tile holds each target whole, and the others hold parts of it under the same id.
    const Box box = intersection(shifted(scaled(row.box, 1.0 * window.width / tile.size.width), window.x, window.y),
                                 slide::box_of(window & bounds_));
    const auto [entry, is_new] = target_with_id.try_emplace(row.bbox_id, targets.size());
    if (is_new || row.bbox_id.empty()) {
      targets.emplace_back(row).box = box;
    } else if (box.area() > targets[entry->second].box.area()) {
      targets[entry->second].box = box;
    }
  }
  return targets;
}

void SlideCuts::cut_around(const SlideLabels& labels) {
  WindowChooser targets(boxes_of(labels.targets), side_, bounds_);
  for (const slide::Region& region : labels.undecided) targets.avoid(region.box);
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
  const BoxIndex index = index_of(targets, side_);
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
  const std::vector<Annotation>& targets = labels.targets;
  const BoxIndex index = index_of(targets, side_);
  const BoxIndex undecided = index_of(labels.undecided, side_);
  std::vector<Annotation> rows;
  for (const auto& [image, tile] : tiles_) {
    const Box window = slide::box_of(tile.window);
    const double factor = 1.0 * std::max(tile.size.width, tile.size.height) / longer_side(tile.window);
    // Nothing may say that a text is absent from a tile that an undecided region of that text touches.
    std::set<std::string> present;
    for (const size_t i : undecided.near(window)) {
      if (const slide::Region& region = labels.undecided[i]; intersection(region.box, window).area() > 0)
        present.insert(text::text_key(region.text));
    }
    const bool is_exhaustive = labels.has_every_target && present.empty();
    const auto add = [&](Annotation row) {
      row.exhaustive = is_exhaustive;
      row.image = image;
      row.size = tile.size;
      row.group = name_;
      row.mpp = mpp_ / factor;
      rows.push_back(std::move(row));
    };
    for (const size_t target : index.near(window)) {
      Annotation row = targets[target];
      if (intersection(row.box, window).area() > 0) present.insert(text::text_key(row.expressions[0]));
      if (!shows(window, row.box)) continue;
      row.box = clip(scaled(shifted(row.box, -window.x1, -window.y1), factor), tile.size);
      row.bbox_id = std::to_string(target);
      if (row.box.area() > 0) add(std::move(row));
    }
    for (const std::string& text : tile.absent) {
      Annotation negative;
      negative.expressions = {text};
      if (present.insert(text::text_key(text)).second) add(std::move(negative));
    }
  }
  return rows;
}

}  // namespace pathvg::datasets
