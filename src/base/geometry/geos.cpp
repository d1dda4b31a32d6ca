#include "base/geometry/geos.h"

#include <algorithm>

#include "base/core/fail.h"

namespace pathvg::geos {
namespace {

GEOSGeometry* from_ring(Ring ring) {
  if (ring.front() != ring.back()) ring.push_back(ring.front());
  ring.resize(std::max<size_t>(ring.size(), 4), ring.front());
  GEOSCoordSequence* corners = GEOSCoordSeq_copyFromBuffer_r(context(), &ring[0].x, ring.size(), 0, 0);
  return owned(GEOSGeom_createLinearRing_r(context(), corners)).release();
}

Ring to_ring(const GEOSGeometry* line) {
  Ring ring(GEOSGeomGetNumPoints_r(context(), line));
  GEOSCoordSeq_copyToBuffer_r(context(), GEOSGeom_getCoordSeq_r(context(), line), &ring[0].x, 0, 0);
  ring.pop_back();
  return ring;
}

void add_polygons(const GEOSGeometry* geometry, Kind kind, std::vector<Shape>& shapes) {
  const int type = GEOSGeomTypeId_r(context(), geometry);
  if (type == GEOS_MULTIPOLYGON || type == GEOS_GEOMETRYCOLLECTION) {
    for (int part = 0; part < GEOSGetNumGeometries_r(context(), geometry); ++part)
      add_polygons(GEOSGetGeometryN_r(context(), geometry, part), kind, shapes);
  }
  if (type != GEOS_POLYGON || GEOSisEmpty_r(context(), geometry) != 0) return;
  std::vector<Ring> rings{to_ring(GEOSGetExteriorRing_r(context(), geometry))};
  for (int hole = 0; hole < GEOSGetNumInteriorRings_r(context(), geometry); ++hole)
    rings.push_back(to_ring(GEOSGetInteriorRingN_r(context(), geometry, hole)));
  shapes.emplace_back(Shape::polygon(std::move(rings))).kind = kind;
}

}  // namespace

GEOSContextHandle_t context() {
  thread_local const std::unique_ptr<GEOSContextHandle_HS, decltype(&GEOS_finish_r)> own(GEOS_init_r(), GEOS_finish_r);
  return own.get();
}

Geometry owned(GEOSGeometry* result) {
  if (result == nullptr) refuse("an outline is too tangled to be used; draw it again");
  return Geometry(result);
}

Geometry from_shape(const Shape& shape) {
  const Box& box = shape.box;
  if (shape.rings.empty()) return owned(GEOSGeom_createRectangle_r(context(), box.x1, box.y1, box.x2, box.y2));
  std::vector<GEOSGeometry*> rings;
  std::ranges::transform(shape.rings, std::back_inserter(rings), from_ring);
  return owned(GEOSGeom_createPolygon_r(context(), rings[0], rings.data() + 1, rings.size() - 1));
}

std::vector<Shape> to_shapes(const GEOSGeometry* geometry, Kind kind) {
  std::vector<Shape> shapes;
  add_polygons(geometry, kind, shapes);
  std::ranges::stable_sort(shapes, std::greater(), &Shape::area);
  return shapes;
}

}  // namespace pathvg::geos
