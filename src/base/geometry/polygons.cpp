#include "base/geometry/polygons.h"

#include <algorithm>

#include "base/geometry/geos.h"

namespace pathvg {
namespace {

/// Every area that the ring winds around, however often.
geos::Geometry enclosed_by(const Ring& ring) {
  GEOSMakeValidParams* how = GEOSMakeValidParams_create_r(geos::context());
  GEOSMakeValidParams_setMethod_r(geos::context(), how, GEOS_MAKE_VALID_STRUCTURE);
  GEOSMakeValidParams_setKeepCollapsed_r(geos::context(), how, 0);
  GEOSGeometry* valid = GEOSMakeValidWithParams_r(geos::context(), geos::from_shape(Shape::polygon({ring})).get(), how);
  GEOSMakeValidParams_destroy_r(geos::context(), how);
  return geos::owned(valid);
}

geos::Geometry valid_geometry(const Shape& shape) {
  if (is_valid(shape)) return geos::from_shape(shape);
  geos::Geometry area = enclosed_by(shape.rings[0]);
  if (GEOSGetNumGeometries_r(geos::context(), area.get()) > 1) {
    // Loops touch at a point, which a polygon may not. Growing them by this many pixels makes that point a neck.
    constexpr double neck = 0.02;
    area = geos::owned(
        GEOSBufferWithStyle_r(geos::context(), area.get(), neck, 1, GEOSBUF_CAP_FLAT, GEOSBUF_JOIN_MITRE, 2));
  }
  for (const Ring& hole : std::span(shape.rings).subspan(1))
    area = geos::owned(GEOSDifference_r(geos::context(), area.get(), enclosed_by(hole).get()));
  return area;
}

std::vector<Shape> common_parts(const geos::Geometry& own, const geos::Geometry& area, Kind kind) {
  // The grid keeps corners short when they are written out, and is that of a search's own outlines.
  constexpr double grid = 1.0 / 32;
  return geos::to_shapes(geos::owned(GEOSIntersectionPrec_r(geos::context(), own.get(), area.get(), grid)).get(), kind);
}

}  // namespace

bool is_valid(const Shape& shape) {
  return shape.rings.empty() || GEOSisValid_r(geos::context(), geos::from_shape(shape).get()) == 1;
}

std::vector<Shape> repaired(const Shape& shape) {
  return shape.rings.empty() ? std::vector{shape} : geos::to_shapes(valid_geometry(shape).get(), shape.kind);
}

std::vector<Shape> parts_within(const Shape& shape, std::span<const Shape> areas) {
  geos::Geometry all = geos::owned(GEOSGeom_createEmptyPolygon_r(geos::context()));
  for (const Shape& area : areas) {
    if (intersection(area.box, shape.box).area() > 0)
      all = geos::owned(GEOSUnion_r(geos::context(), all.get(), valid_geometry(area).get()));
  }
  return common_parts(valid_geometry(shape), all, shape.kind);
}

struct UnitedAreas::Parts {
  geos::Geometry all;
  std::unique_ptr<const GEOSPreparedGeometry, geos::Destroy> prepared;
};

UnitedAreas::UnitedAreas(std::span<const Region> areas) {
  std::vector<GEOSGeometry*> members;
  for (const Region& area : areas) members.push_back(valid_geometry(area).release());
  const geos::Geometry collection = geos::owned(GEOSGeom_createCollection_r(
      geos::context(), GEOS_GEOMETRYCOLLECTION, members.data(), static_cast<unsigned>(members.size())));
  auto parts = std::make_shared<Parts>(geos::owned(GEOSUnaryUnion_r(geos::context(), collection.get())), nullptr);
  parts->prepared.reset(GEOSPrepare_r(geos::context(), parts->all.get()));
  parts_ = std::move(parts);
}

bool UnitedAreas::contains(cv::Point2d place) const {
  return GEOSPreparedIntersectsXY_r(geos::context(), parts_->prepared.get(), place.x, place.y) == 1;
}

std::vector<Shape> UnitedAreas::parts_of(const Shape& shape) const {
  const geos::Geometry own = valid_geometry(shape);
  if (GEOSPreparedIntersects_r(geos::context(), parts_->prepared.get(), own.get()) == 0) return {};
  const bool is_inside = GEOSPreparedCovers_r(geos::context(), parts_->prepared.get(), own.get()) == 1;
  return is_inside ? geos::to_shapes(own.get(), shape.kind) : common_parts(own, parts_->all, shape.kind);
}

std::vector<Ring> label_rings(const Shape& drawn) {
  std::vector<Shape> parts = repaired(drawn);
  const bool is_box = parts.empty() || parts[0].area() >= (1 - 1e-9) * parts[0].box.area();
  return is_box ? std::vector<Ring>() : std::move(parts[0].rings);
}

}  // namespace pathvg
