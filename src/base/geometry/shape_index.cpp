#include "base/geometry/shape_index.h"

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "base/geometry/geos.h"

namespace pathvg {

struct IndexEntry {
  size_t id;
  Box box;
};

/// A shape with GEOS's index of its edges.
struct PreparedShape {
  explicit PreparedShape(const Shape& shape)
      : geometry(geos::from_shape(shape)), prepared(GEOSPrepare_r(geos::context(), geometry.get())) {}

  [[nodiscard]] bool is_within(cv::Point2d point, double distance) const {
    if (GEOSPreparedIntersectsXY_r(geos::context(), prepared.get(), point.x, point.y) == 1) return true;
    if (distance == 0) return false;
    const geos::Geometry place = geos::owned(GEOSGeom_createPointFromXY_r(geos::context(), point.x, point.y));
    return GEOSPreparedDistanceWithin_r(geos::context(), prepared.get(), place.get(), distance) == 1;
  }

  geos::Geometry geometry;
  std::unique_ptr<const GEOSPreparedGeometry, geos::Destroy> prepared;
};

namespace {

double nearest_of(const Box& box, cv::Point2d point) {
  return cv::norm(point - cv::Point2d(std::clamp(point.x, box.x1, box.x2), std::clamp(point.y, box.y1, box.y2)));
}

double farthest_of(const Box& box, cv::Point2d point) {
  return cv::norm(
      cv::Point2d(std::max(point.x - box.x1, box.x2 - point.x), std::max(point.y - box.y1, box.y2 - point.y)));
}

}  // namespace

struct ShapeIndex::Parts {
  bool is_within(size_t id, cv::Point2d point, double distance) {
    // Preparing a large shape pays over many questions. A million cells are too many to keep.
    constexpr size_t fewest_corners_kept = 200;
    if (const auto found = large.find(id); found != large.end()) return found->second.is_within(point, distance);
    const Shape shape = shape_of(id);
    if (shape.kind == Kind::point) return cv::norm(point - shape.centroid()) <= distance;
    if (shape.rings.empty() || (shape.rings.size() == 1 && shape.rings[0].size() < fewest_corners_kept))
      return PreparedShape(shape).is_within(point, distance);
    return large.emplace(id, shape).first->second.is_within(point, distance);
  }

  std::function<Shape(size_t)> shape_of;
  std::deque<IndexEntry> entries = {};
  std::unique_ptr<GEOSSTRtree, geos::Destroy> tree{GEOSSTRtree_create_r(geos::context(), 10)};
  std::unordered_map<size_t, PreparedShape> large = {};
};

ShapeIndex::ShapeIndex(std::function<Shape(size_t)> shape_of) : parts_(std::make_unique<Parts>(std::move(shape_of))) {}

ShapeIndex::~ShapeIndex() = default;

void ShapeIndex::add(size_t id, const Box& box) {
  GEOSSTRtree_insert_r(geos::context(), parts_->tree.get(), geos::from_shape({box}).get(),
                       &parts_->entries.emplace_back(id, box));
}

std::optional<size_t> ShapeIndex::find(cv::Point2d point, double distance, std::optional<size_t> except) {
  using Entries = std::vector<const IndexEntry*>;
  const auto note = [](void* entry, void* list) {
    static_cast<Entries*>(list)->push_back(static_cast<IndexEntry*>(entry));
  };
  // Looking close by first keeps the work small where the shapes are many and the distance is long.
  for (double reach = std::min(distance, 64.0);; reach = std::min(distance, 2 * reach)) {
    Entries near;
    const Box around{point.x - reach, point.y - reach, point.x + reach, point.y + reach};
    GEOSSTRtree_query_r(geos::context(), parts_->tree.get(), geos::from_shape({around}).get(), note, &near);
    std::erase_if(near, [&](const IndexEntry* entry) { return entry->id == except; });
    for (const IndexEntry* entry : near) {
      if (farthest_of(entry->box, point) <= distance) return entry->id;
    }
    if (reach < distance) continue;
    for (const IndexEntry* entry : near) {
      if (nearest_of(entry->box, point) <= distance && parts_->is_within(entry->id, point, distance)) return entry->id;
    }
    return std::nullopt;
  }
}

}  // namespace pathvg
