#include "pathvg/slide/tissue_map.h"

#include <opencv2/imgproc.hpp>

#include "pathvg/core/error.h"

namespace pathvg::slide {
namespace {

constexpr double longest_overview = 4096;
constexpr int overview_block = 128;
/// A slide this small is read at level 0, so that its map does not depend on what other levels it has.
constexpr double small_slide_pixels = 25e6;

cv::Mat1b without_small_pieces(const cv::Mat1b& mask, double least_area) {
  cv::Mat1i labels;
  cv::Mat1i statistics;
  cv::Mat centres;
  cv::connectedComponentsWithStats(mask, labels, statistics, centres);
  cv::Mat1b kept(mask.size());
  std::transform(labels[0], labels[0] + labels.total(), kept[0],
                 [&](int label) { return label > 0 && statistics(label, cv::CC_STAT_AREA) >= least_area ? 255 : 0; });
  return kept;
}

/// Finds tissue by thresholding the blurred saturation, as CLAM does (Lu et al., 2021).
cv::Mat1b saturated_parts(const image::Image& overview, int threshold) {
  cv::Mat hsv;
  cv::Mat1b saturation;
  cv::cvtColor(overview, hsv, cv::COLOR_RGB2HSV);
  cv::extractChannel(hsv, saturation, 1);
  cv::medianBlur(saturation, saturation, 7);
  cv::Mat1b mask = saturation > threshold;
  cv::morphologyEx(mask, mask, cv::MORPH_CLOSE, cv::Mat1b::ones(5, 5));
  return mask;
}

}  // namespace

TissueMap::TissueMap(const Slide& slide, const TissueRules& rules) : bounds_(slide.bounds()) {
  const double factor = std::max({1.0, rules.downsample, std::max(bounds_.width, bounds_.height) / longest_overview});
  overview_ = image::Image(cvCeil(bounds_.height / factor), cvCeil(bounds_.width / factor), cv::Vec3b::all(255));
  const cv::Mat1b unreadable = read_overview(slide);
  const double least = std::min(rules.least_area / (factor * factor), static_cast<double>(overview_.total()) / 16);
  const cv::Mat1b pieces = without_small_pieces(saturated_parts(overview_, rules.saturation), least);
  // Dropping the small pieces of the inverted mask fills the small holes in the tissue.
  mask_ = ~without_small_pieces(~pieces, least) | unreadable;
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

TissueMap TissueMap::within(std::span<const Outline> outlines) const {
  cv::Mat1b inside = cv::Mat1b::zeros(mask_.size());
  for (const Outline& outline : outlines) {
    std::vector<std::vector<cv::Point>> rings;
    for (const auto& ring : outline.rings) {
      rings.emplace_back();
      for (const cv::Point2d& point : ring) rings.back().emplace_back(to_map(point) - cv::Point2d(0.5, 0.5));
    }
    cv::fillPoly(inside, rings, 255);
  }
  inside &= mask_;
  TissueMap part = *this;
  part.mask_ = inside;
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
  return !cells.empty() && cv::hasNonZero(mask_(cells));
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
  return cv::countNonZero(mask_) * cv::Size2d(bounds_.size()).area() / static_cast<double>(mask_.total());
}

}  // namespace pathvg::slide
