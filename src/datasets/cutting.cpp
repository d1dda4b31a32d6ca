#include "pathvg/datasets/cutting.h"

#include "pathvg/core/box_index.h"
#include "pathvg/core/fail.h"
#include "pathvg/core/geometry.h"
#include "pathvg/core/log.h"
#include "pathvg/core/random.h"
#include "pathvg/slide/scale.h"

namespace pathvg {
namespace {

constexpr int window_tries = 20;

std::string expression_of(const Outline& outline, const std::string& label) {
  for (const auto& [key, text] :
       {std::pair{"name", outline.name}, {"description", outline.description}, {"class", outline.classification}}) {
    if (!text.empty() && (label == "auto" || label == key)) return text;
  }
  return "";
}

/// Rows whose boxes are in level-0 pixels.
Split labelled_boxes(const Slide& slide, const fs::path& geojson, const std::string& label) {
  Split split{"", geojson, {}};
  for (const Outline& outline : read_geojson(geojson, slide.bounds().tl())) {
    Annotation row;
    row.box = intersection(outline.box, box_of(slide.bounds()));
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

Window tight_window(const Box& box) {
  return {cv::Point(cvFloor(box.x1), cvFloor(box.y1)), cv::Point(cvCeil(box.x2), cvCeil(box.y2))};
}

int longer_side(const Window& window) { return std::max(window.width, window.height); }

Window window_around(const Box& box, int side, const Window& bounds, Random& random) {
  const Window tight = tight_window(box);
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
  WindowChooser(const std::vector<Annotation>& rows, int side, const Window& bounds, uint64_t seed)
      : rows_(rows), side_(side), bounds_(bounds), random_(seed, Stream::tiling), index_(side), is_held_(rows.size()) {
    for (size_t i = 0; i < rows.size(); ++i) index_.insert(rows[i].box, i);
  }

  [[nodiscard]] bool is_held(size_t row) const { return is_held_[row]; }

  /// With the rows that it holds whole.
  std::pair<Window, std::vector<size_t>> choose(size_t row) {
    std::vector<Window> windows;
    for (int i = 0; i < window_tries; ++i) windows.push_back(window_around(rows_[row].box, side_, bounds_, random_));
    const Window best = *std::ranges::min_element(windows, {}, [&](const Window& window) {
      return std::ranges::count_if(index_.near(box_of(window)), [&](size_t other) {
        return intersection(rows_[other].box, box_of(window)).area() > 0 && (is_held_[other] || !holds(window, other));
      });
    });
    std::vector<size_t> held;
    std::ranges::copy_if(index_.near(box_of(best)), std::back_inserter(held),
                         [&](size_t other) { return holds(best, other); });
    for (const size_t other : held) is_held_[other] = true;
    return {best, held};
  }

 private:
  /// A window that grew for a large annotation leaves the small ones to tiles at the chosen magnification.
  [[nodiscard]] bool holds(const Window& window, size_t row) const {
    if (longer_side(window) > side_ && longer_side(tight_window(rows_[row].box)) <= side_) return false;
    return intersection(rows_[row].box, box_of(window)) == rows_[row].box;
  }

  const std::vector<Annotation>& rows_;
  int side_;
  Window bounds_;
  Random random_;
  BoxIndex index_;
  std::vector<bool> is_held_;
};

}  // namespace

CutSlide plan_cuts(const Slide& slide, const std::string& name, const fs::path& geojson, const std::string& label,
                   const CuttingOptions& options, uint64_t seed) {
  const SlideScale scale = find_scale(slide, options.mpp);
  const double downsample = options.magnification > 0 ? mpp_at(options.magnification) / scale.required(slide) : 1;
  if (downsample < 0.95)
    logger().warn("{}: was scanned below {}X, so its tiles are upsampled", slide.path().string(),
                  options.magnification);
  const int side = cvRound(std::clamp(options.tile_size * downsample, 1.0, 1e6));
  const Split whole = labelled_boxes(slide, geojson, label);
  CutSlide cut{{}, {name, whole.source, {}, whole.bad_rows}};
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

}  // namespace pathvg
