#include "data/metrics/object_matching.h"

#include <algorithm>
#include <deque>

#include "base/geometry/box_index.h"
#include "base/geometry/patch.h"

namespace pathvg::metrics {
namespace {

constexpr size_t nobody = -1;

/// Finds a partner for `start`, and moves others on to their next choices if it must.
void augment(size_t start, const std::vector<std::vector<size_t>>& choices, std::vector<size_t>& of_truth,
             std::vector<size_t>& of_found) {
  std::map<size_t, size_t> reached_from;
  for (std::deque queue{start}; !queue.empty(); queue.pop_front()) {
    for (size_t found : choices[queue.front()]) {
      if (!reached_from.emplace(found, queue.front()).second) continue;
      if (of_found[found] != nobody) {
        queue.push_back(of_found[found]);
        continue;
      }
      while (found != nobody) {
        const size_t truth = of_found[found] = reached_from[found];
        std::swap(found, of_truth[truth]);
      }
      return;
    }
  }
}

}  // namespace

std::vector<Overlap> overlaps_between(const TrueObjects& truth, const FoundObjects& found) {
  BoxIndex index;
  std::vector<Patch> true_pixels;
  for (const Region* region : truth) {
    index.insert(region->box, true_pixels.size());
    true_pixels.push_back(region->rings.empty() ? Patch() : pixels_of(*region));
  }
  std::vector<Overlap> overlaps;
  for (size_t number = 0; number < found.size(); ++number) {
    const Box& box = found[number]->box;
    Patch pixels;
    for (const size_t other : index.near(box)) {
      Overlap overlap{other, number, intersection(box, truth[other]->box).area(), truth[other]->box.area(), box.area()};
      if (overlap.shared > 0 && !truth[other]->rings.empty()) {
        if (pixels.empty()) pixels = pixels_of(found[number]->shape());
        overlap = {other, number, area_of(common(pixels, true_pixels[other])), area_of(true_pixels[other]),
                   area_of(pixels)};
      }
      if (overlap.shared > 0) overlaps.push_back(overlap);
    }
  }
  return overlaps;
}

std::vector<Pair> match_outlines(const std::vector<Overlap>& overlaps) {
  std::vector<Pair> pairs;
  for (const Overlap& overlap : overlaps) {
    if (overlap.iou() > 0.5) pairs.push_back({overlap.truth, overlap.found, overlap.iou()});
  }
  // Only true outlines that overlap each other, or the objects of two models, can have a second match.
  std::ranges::stable_sort(pairs, std::greater(), &Pair::iou);
  std::set<size_t> taken_truth;
  std::set<size_t> taken_found;
  std::vector<Pair> kept;
  for (const Pair& pair : pairs) {
    if (!taken_truth.contains(pair.truth) && taken_found.insert(pair.found).second) {
      taken_truth.insert(pair.truth);
      kept.push_back(pair);
    }
  }
  return kept;
}

std::vector<Pair> match_points(const TrueObjects& truth, const FoundObjects& found, double reach) {
  BoxIndex index;
  std::vector<cv::Point2d> places;
  for (const Region* region : truth) {
    const auto [x, y] = places.emplace_back(region->centroid());
    index.insert({x - reach, y - reach, x + reach, y + reach}, places.size() - 1);
  }
  std::vector<std::vector<size_t>> choices(truth.size());
  const auto distance = [&](size_t one, size_t other) { return cv::norm(places[one] - found[other]->centre); };
  for (size_t number = 0; number < found.size(); ++number) {
    for (const size_t other : index.near(Shape::point(found[number]->centre).box)) {
      if (distance(other, number) <= reach) choices[other].push_back(number);
    }
  }
  std::vector<size_t> of_truth(truth.size(), nobody);
  std::vector<size_t> of_found(found.size(), nobody);
  for (size_t one = 0; one < truth.size(); ++one) {
    std::ranges::sort(choices[one], {}, [&](size_t other) { return distance(one, other); });
    augment(one, choices, of_truth, of_found);
  }
  std::vector<Pair> pairs;
  for (size_t one = 0; one < truth.size(); ++one) {
    if (of_truth[one] != nobody) pairs.push_back({one, of_truth[one]});
  }
  return pairs;
}

}  // namespace pathvg::metrics
