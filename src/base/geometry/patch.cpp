#include "base/geometry/patch.h"

#include <algorithm>
#include <span>

namespace pathvg {
namespace {

/// The first pixel, from `low` to `high`, whose centre is not before the place.
int pixel_from(double place, int low, int high) { return cvCeil(std::clamp<double>(place - 0.5, low, high)); }

Patch pixels_in_ring(const Ring& ring, const cv::Rect& window) {
  std::vector<std::pair<int, int>> crossings;
  for (cv::Point2d from = ring.back(); const cv::Point2d& to : ring) {
    // An edge is always followed downwards, so that the shapes on its two sides round it alike.
    const auto [top, bottom] = from.y < to.y ? std::pair(from, to) : std::pair(to, from);
    const int end = pixel_from(bottom.y, window.y, window.br().y);
    for (int y = pixel_from(top.y, window.y, window.br().y); y < end; ++y) {
      const double x = top.x + (bottom.x - top.x) * (y + 0.5 - top.y) / (bottom.y - top.y);
      crossings.emplace_back(y, pixel_from(x, window.x, window.br().x));
    }
    from = to;
  }
  std::ranges::sort(crossings);
  std::vector<Run> runs;
  for (size_t i = 0; i + 1 < crossings.size(); i += 2)
    runs.push_back({crossings[i].first, crossings[i].second, crossings[i + 1].second});
  return merged(std::move(runs));
}

bool ends_before(const Run& one, const Run& other) { return std::pair(one.y, one.x2) <= std::pair(other.y, other.x1); }

}  // namespace

Patch pixels_of(const Shape& shape, const cv::Rect& window) {
  if (shape.rings.empty()) return pixels_in_ring(Shape::rectangle(shape.box).rings[0], window);
  std::vector<Run> holes;
  for (const Ring& ring : std::span(shape.rings).subspan(1))
    std::ranges::copy(pixels_in_ring(ring, window), std::back_inserter(holes));
  return without(pixels_in_ring(shape.rings[0], window), merged(std::move(holes)));
}

std::map<int, Patch> patches_of(const cv::Mat1i& labels) {
  std::map<int, Patch> patches;
  for (int y = 0; y < labels.rows; ++y) {
    const int* row = labels[y];
    for (int x = 0, end = 0; x < labels.cols; x = end) {
      while (end < labels.cols && row[end] == row[x]) ++end;
      if (row[x] != 0) patches[row[x]].push_back({y, x, end});
    }
  }
  return patches;
}

Patch merged(std::vector<Run> runs) {
  std::ranges::sort(runs);
  Patch patch;
  for (const Run& run : runs) {
    if (run.x1 >= run.x2) continue;
    if (!patch.empty() && patch.back().y == run.y && patch.back().x2 >= run.x1) {
      patch.back().x2 = std::max(patch.back().x2, run.x2);
    } else {
      patch.push_back(run);
    }
  }
  return patch;
}

Patch without(const Patch& one, const Patch& other) {
  Patch rest;
  auto first = other.begin();
  for (Run run : one) {
    first = std::partition_point(first, other.end(), [&](const Run& cut) { return ends_before(cut, run); });
    for (auto cut = first; cut != other.end() && !ends_before(run, *cut); ++cut) {
      if (run.x1 < cut->x1) rest.push_back({run.y, run.x1, cut->x1});
      run.x1 = cut->x2;
    }
    if (run.x1 < run.x2) rest.push_back(run);
  }
  return rest;
}

Patch common(const Patch& one, const Patch& other) { return without(one, without(one, other)); }

double area_of(const Patch& patch) {
  double area = 0;
  for (const Run& run : patch) area += run.x2 - run.x1;
  return area;
}

}  // namespace pathvg
