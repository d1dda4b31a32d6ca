#include "base/geometry/tracing.h"

#include <algorithm>

#include "base/core/disjoint_sets.h"

namespace pathvg {
namespace {

/// Walks around a patch along its pixels' edges, with the patch on the right.
class Tracer {
 public:
  explicit Tracer(const Patch& patch) : patch_(patch), top_(patch[0].y), is_traced_(patch.size()) {
    for (size_t run = 0; run < patch.size(); ++run) row_starts_.resize(patch[run].y - top_ + 1, run);
    row_starts_.push_back(patch.size());
  }

  [[nodiscard]] bool has_passed(size_t run) const { return is_traced_[run]; }

  /// The ring along the left end of a run.
  Ring trace(size_t run) {
    const cv::Point start(patch_[run].x1, patch_[run].y + 1);
    const cv::Point up(0, -1);
    Ring ring;
    cv::Point corner = start;
    cv::Point step = up;
    do {
      if (step == up) is_traced_[run_at(corner + up)] = true;
      extend(ring, cv::Point2d(corner) + 0.5 * cv::Point2d(step));
      corner += step;
      const cv::Point right(-step.y, step.x);
      // Turning right first keeps apart the pixels that touch only at a corner.
      if (!holds_pixel_between(corner, step, right)) {
        step = right;
      } else if (holds_pixel_between(corner, step, -right)) {
        step = -right;
      }
    } while (corner != start || step != up);
    return ring;
  }

 private:
  /// A straight stretch keeps only its ends.
  static void extend(Ring& ring, cv::Point2d next) {
    if (ring.size() >= 2 && (ring.back() - ring[ring.size() - 2]).cross(next - ring.back()) == 0) ring.pop_back();
    ring.push_back(next);
  }

  /// The number of runs, if none has the pixel.
  [[nodiscard]] size_t run_at(cv::Point pixel) const {
    const int row = pixel.y - top_;
    if (row < 0 || row + 1 >= std::ssize(row_starts_)) return patch_.size();
    const Run* end = patch_.data() + row_starts_[row + 1];
    const Run* found = std::ranges::upper_bound(patch_.data() + row_starts_[row], end, pixel.x, {}, &Run::x2);
    return found != end && found->x1 <= pixel.x ? found - patch_.data() : patch_.size();
  }

  [[nodiscard]] bool holds_pixel_between(cv::Point corner, cv::Point one, cv::Point other) const {
    const cv::Point diagonal = one + other;
    return run_at(corner + cv::Point(std::min(diagonal.x, 0), std::min(diagonal.y, 0))) < patch_.size();
  }

  const Patch& patch_;
  int top_;
  std::vector<size_t> row_starts_;
  std::vector<bool> is_traced_;  // For the left end of each run.
};

DisjointSets connected_runs(const Patch& patch) {
  DisjointSets parts(patch.size());
  for (size_t run = 0, first = 0; run < patch.size(); ++run) {
    const auto [y, x1, x2] = patch[run];
    while (std::pair(patch[first].y, patch[first].x2) <= std::pair(y - 1, x1)) ++first;
    for (size_t above = first; patch[above].y == y - 1 && patch[above].x1 < x2; ++above) parts.join(run, above);
  }
  return parts;
}

}  // namespace

std::vector<Shape> outlines_of(const Patch& patch, double least_area) {
  if (patch.empty()) return {};
  Tracer tracer(patch);
  DisjointSets parts = connected_runs(patch);
  // A part's first run lies on its outer ring, so that ring comes before its holes.
  std::map<size_t, std::vector<Ring>> rings_of_part;
  for (size_t run = 0; run < patch.size(); ++run) {
    if (tracer.has_passed(run)) continue;
    if (Ring ring = tracer.trace(run); std::abs(signed_area(ring)) >= least_area)
      rings_of_part[parts.find(run)].push_back(std::move(ring));
  }
  std::vector<Shape> shapes;
  for (auto& [part, rings] : rings_of_part) shapes.push_back(Shape::polygon(std::move(rings)));
  std::ranges::stable_sort(shapes, std::greater(), &Shape::area);
  return shapes;
}

}  // namespace pathvg
