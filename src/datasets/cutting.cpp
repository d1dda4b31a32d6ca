#include "pathvg/datasets/cutting.h"

#include "pathvg/core/box_index.h"
#include "pathvg/core/fail.h"
#include "pathvg/core/geometry.h"
#include "pathvg/core/log.h"
#include "pathvg/core/random.h"
#include "pathvg/slide/scale.h"

namespace pathvg::datasets {
namespace {

constexpr int window_tries = 20;

std::string expression_of(const slide::Outline& outline, const std::string& label) {
  for (const auto& [key, text] :
       {std::pair{"name", outline.name}, {"description", outline.description}, {"class", outline.classification}}) {
    if (!text.empty() && (label == "auto" || label == key)) return text;
  }
  return "";
}

/// Reads a slide's annotations as rows whose boxes are in level-0 pixels.
Split labelled_boxes(const slide::Slide& slide, const fs::path& geojson, const std::string& label) {
  Split split{"", geojson, {}};
  for (const slide::Outline& outline : slide::read_geojson(geojson, slide.bounds().tl())) {
    Annotation row;
    row.box = intersection(outline.box, slide::box_of(slide.bounds()));
    row.expressions = {expression_of(outline, label)};
    row.line = outline.feature;
    const std::string place = fmt::format("{}: feature {}", split.source, outline.feature);
    if (row.box.area() == 0) {
      split.bad_rows.push_back(
          fmt::format("{}: has no area on {}; was it drawn on another slide?", place, slide.path().string()));
    } else if (row.expressions[0].empty()) {
      split.bad_rows.push_back(
          fmt::format("{}: has no {}", place, label == "auto" ? "name, description or class" : label));
    } else {
      split.rows.push_back(row);
    }
  }
  return split;
}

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

/// Chooses windows that cut few other annotations, since a cut one is seen without its box.
class WindowChooser {
 public:
  WindowChooser(const std::vector<Annotation>& rows, int side, const slide::Window& bounds, uint64_t seed)
      : rows_(rows), side_(side), bounds_(bounds), random_(seed, Stream::tiling), index_(side), is_held_(rows.size()) {
    for (size_t i = 0; i < rows.size(); ++i) index_.insert(rows[i].box, i);
  }

  [[nodiscard]] bool is_held(size_t row) const { return is_held_[row]; }

  /// Chooses a window for a row, and returns it with all the rows that it holds whole.
  std::pair<slide::Window, std::vector<size_t>> choose(size_t row) {
    std::vector<slide::Window> windows;
    for (int i = 0; i < window_tries; ++i) windows.push_back(window_around(rows_[row].box, side_, bounds_, random_));
    // The best window touches the fewest annotations that it would cut, or that an earlier window already holds.
    const slide::Window best = *std::ranges::min_element(windows, {}, [&](const slide::Window& window) {
      return std::ranges::count_if(index_.near(slide::box_of(window)), [&](size_t other) {
        return intersection(rows_[other].box, slide::box_of(window)).area() > 0 &&
               (is_held_[other] || !holds(window, other));
      });
    });
    std::vector<size_t> held;
    std::ranges::copy_if(index_.near(slide::box_of(best)), std::back_inserter(held),
                         [&](size_t other) { return holds(best, other); });
    for (const size_t other : held) is_held_[other] = true;
    return {best, held};
  }

 private:
  /// Whether the window holds the row's box whole. A window that grew for a large annotation does not count as holding
  /// small ones, so that those get tiles at the chosen magnification.
  [[nodiscard]] bool holds(const slide::Window& window, size_t row) const {
    if (longer_side(window) > side_ && longer_side(tight_window(rows_[row].box)) <= side_) return false;
    return intersection(rows_[row].box, slide::box_of(window)) == rows_[row].box;
  }

  const std::vector<Annotation>& rows_;
  int side_;
  slide::Window bounds_;
  Random random_;
  BoxIndex index_;
  std::vector<bool> is_held_;
};

}  // namespace

CutSlide plan_cuts(const slide::Slide& slide, const std::string& name, const fs::path& geojson,
                   const std::string& label, const CuttingOptions& options, uint64_t seed) {
  const slide::SlideScale scale = slide::find_scale(slide, options.mpp);
  const double downsample =
      options.magnification > 0 ? slide::mpp_at(options.magnification) / scale.required(slide) : 1;
  if (downsample < 0.95)
    log_warning("{}: was scanned below {}X, so its tiles are upsampled", slide.path().string(), options.magnification);
  const int side = cvRound(std::clamp(options.tile_size * downsample, 1.0, 1e6));
  const Split whole = labelled_boxes(slide, geojson, label);
  CutSlide cut{.tiles = {}, .split = {.name = name, .source = whole.source, .rows = {}, .bad_rows = whole.bad_rows}};
  WindowChooser chooser(whole.rows, side, slide.bounds(), seed);
  for (size_t first = 0; first < whole.rows.size(); ++first) {
    if (chooser.is_held(first)) continue;
    const auto [window, held] = chooser.choose(first);
    const double factor = 1.0 * options.tile_size / std::max(side, longer_side(window));
    cut.tiles.push_back({window,
                         {std::max(1, cvRound(window.width * factor)), std::max(1, cvRound(window.height * factor))},
                         fmt::format("images/{}_x{}_y{}_w{}.jpg", name, window.x, window.y, window.width)});
    for (const size_t index : held) {
      Annotation& row = cut.split.rows.emplace_back(whole.rows[index]);
      row.image = cut.tiles.back().image;
      row.size = cut.tiles.back().size;
      row.box = clip(scaled(shifted(row.box, -window.x, -window.y), factor), row.size);
      row.bbox_id = std::to_string(index);
      row.group = name;
      row.mpp = scale.mpp / factor;
    }
  }
  return cut;
}

}  // namespace pathvg::datasets
