#include "data/slide/tissue_map.h"

#include <opencv2/imgproc.hpp>

#include <map>

#include "data/slide/tissue_detection.h"
#include "pathvg/core/error.h"

namespace pathvg::slide {
namespace {

constexpr double longest_overview = 4096;
constexpr int overview_block = 128;
/// A slide this small is read at level 0, so that its map does not depend on what other levels it has.
constexpr double small_slide_pixels = 25e6;

/// Areas inside outlines are measured along this many lines across each row of the map.
constexpr int lines_in_a_row = 16;

/// Stretches of lines across the map, from one x to another, by the line's number.
using Stretch = std::pair<double, double>;
using Stretches = std::map<int, std::vector<Stretch>>;

/// The stretches inside a ring, in order. The ring is in the map's pixels.
Stretches stretches_inside(const std::vector<cv::Point2d>& ring, int rows) {
  const auto next_line = [&](double y) { return cvCeil(std::clamp<double>(y, 0, rows) * lines_in_a_row - 0.5); };
  std::map<int, std::vector<double>> crossings;
  for (cv::Point2d from = ring.back(); const cv::Point2d& to : ring) {
    for (int line = next_line(std::min(from.y, to.y)); line < next_line(std::max(from.y, to.y)); ++line)
      crossings[line].push_back(std::lerp(from.x, to.x, ((line + 0.5) / lines_in_a_row - from.y) / (to.y - from.y)));
    from = to;
  }
  Stretches stretches;
  for (auto& [line, places] : crossings) {
    std::ranges::sort(places);
    for (size_t i = 0; i + 1 < places.size(); i += 2) stretches[line].emplace_back(places[i], places[i + 1]);
  }
  return stretches;
}

std::vector<Stretch> without(const std::vector<Stretch>& stretches, const std::vector<Stretch>& holes) {
  std::vector<Stretch> rest;
  for (auto [from, to] : stretches) {
    for (const auto& [start, end] : holes) {
      if (from < std::min(start, to)) rest.emplace_back(from, std::min(start, to));
      from = std::max(from, end);
    }
    if (from < to) rest.emplace_back(from, to);
  }
  return rest;
}

/// How much of each of the map's pixels the stretches cover, counting overlaps once.
cv::Mat1f cover_of(Stretches stretches, cv::Size size) {
  cv::Mat1f cover = cv::Mat1f::zeros(size);
  for (auto& [line, parts] : stretches) {
    std::ranges::sort(parts);
    for (double done = 0; const auto& [start, end] : parts) {
      const double from = std::max(start, done);
      done = std::clamp<double>(end, done, size.width);
      for (int x = cvFloor(std::min(from, done)); from < done && x < done; ++x)
        cover(line / lines_in_a_row, x) +=
            static_cast<float>(std::min(done, x + 1.0) - std::max<double>(from, x)) / lines_in_a_row;
    }
  }
  return cover;
}

}  // namespace

TissueMap::TissueMap(const Slide& slide, const TissueRules& rules) : bounds_(slide.bounds()) {
  const double factor = std::max({1.0, rules.downsample, std::max(bounds_.width, bounds_.height) / longest_overview});
  overview_ = image::Image(cvCeil(bounds_.height / factor), cvCeil(bounds_.width / factor), cv::Vec3b::all(255));
  const cv::Mat1b unreadable = read_overview(slide);
  const double least = std::min(rules.least_area / (factor * factor), static_cast<double>(overview_.total()) / 16);
  mask_ = touched_ = detect_tissue(overview_, rules.saturation, least) | unreadable;
  covered_cells_ = cv::countNonZero(mask_);
}

cv::Mat1b TissueMap::read_overview(const Slide& slide) {
  const auto levels =
      cv::Size2d(bounds_.size()).area() <= small_slide_pixels ? Slide::Levels::finest : Slide::Levels::any;
  const auto on_slide = [&](cv::Point at) {
    return bounds_.tl() + cv::Point(cvRound(1.0 * at.x * bounds_.width / overview_.cols),
                                    cvRound(1.0 * at.y * bounds_.height / overview_.rows));
  };
  cv::Mat1b unreadable = cv::Mat1b::zeros(overview_.size());
  for (int y = 0; y < overview_.rows; y += overview_block) {
    for (int x = 0; x < overview_.cols; x += overview_block) {
      const cv::Rect block = cv::Rect(x, y, overview_block, overview_block) & cv::Rect({0, 0}, overview_.size());
      try {
        slide.read({on_slide(block.tl()), on_slide(block.br())}, {block.width, block.height}, levels)
            .copyTo(overview_(block));
      } catch (const InputError&) {
        unreadable(block) = 255;
      }
    }
  }
  return unreadable;
}

cv::Point2d TissueMap::to_map(cv::Point2d point) const {
  return {(point.x - bounds_.x) * mask_.cols / bounds_.width, (point.y - bounds_.y) * mask_.rows / bounds_.height};
}

TissueMap TissueMap::within(std::span<const Region> outlines) const {
  const auto inside = [&](std::vector<cv::Point2d> ring) {
    for (cv::Point2d& point : ring) point = to_map(point);
    return stretches_inside(ring, mask_.rows);
  };
  Stretches all;
  for (const Region& outline : outlines) {
    Stretches own = inside(outline.rings[0]);
    for (const std::vector<cv::Point2d>& ring : std::span(outline.rings).subspan(1)) {
      for (const auto& [line, holes] : inside(ring)) own[line] = without(own[line], holes);
    }
    for (const auto& [line, parts] : own) all[line].insert(all[line].end(), parts.begin(), parts.end());
  }
  cv::Mat1f cover = cover_of(std::move(all), mask_.size());
  cover.setTo(0, touched_ == 0);
  TissueMap part = *this;
  // A copy of a cv::Mat shares its pixels, so these must be new ones.
  part.mask_ = cv::Mat1b(cover >= 0.5);
  part.touched_ = cv::Mat1b(cover > 0);
  part.covered_cells_ = cv::sum(cover)[0];
  return part;
}

cv::Rect TissueMap::cells_under(const Box& box) const {
  const cv::Point2d first = to_map({box.x1, box.y1});
  const cv::Point2d last = to_map({box.x2, box.y2});
  return cv::Rect(cv::Point(cvFloor(first.x), cvFloor(first.y)), cv::Point(cvCeil(last.x), cvCeil(last.y))) &
         cv::Rect({0, 0}, mask_.size());
}

bool TissueMap::has_tissue(const Window& window) const {
  const cv::Rect cells = cells_under(box_of(window));
  return !cells.empty() && cv::hasNonZero(touched_(cells));
}

bool TissueMap::is_tissue(cv::Point2d point) const {
  const cv::Point2d place = to_map(point);
  const cv::Point cell(cvFloor(place.x), cvFloor(place.y));
  return cv::Rect({0, 0}, mask_.size()).contains(cell) && mask_(cell) != 0;
}

double TissueMap::share_of(const Box& box) const {
  const cv::Rect cells = cells_under(box);
  return cells.empty() ? 0 : static_cast<double>(cv::countNonZero(mask_(cells))) / cells.area();
}

double TissueMap::area() const {
  return covered_cells_ * cv::Size2d(bounds_.size()).area() / static_cast<double>(mask_.total());
}

}  // namespace pathvg::slide
