#pragma once

#include <geos_c.h>

#include <memory>

#include "base/geometry/region.h"

namespace pathvg::geos {

// GEOS's C interface, for this room alone.

/// The calling thread's own.
GEOSContextHandle_t context();

struct Destroy {
  void operator()(GEOSGeometry* geometry) const { GEOSGeom_destroy_r(context(), geometry); }
  void operator()(const GEOSPreparedGeometry* prepared) const { GEOSPreparedGeom_destroy_r(context(), prepared); }
  void operator()(GEOSSTRtree* tree) const { GEOSSTRtree_destroy_r(context(), tree); }
};
using Geometry = std::unique_ptr<GEOSGeometry, Destroy>;

/// Takes over the result of an operation, and refuses if there is none.
Geometry owned(GEOSGeometry* result);

/// The shape as it is, whether valid or not.
Geometry from_shape(const Shape& shape);

/// Its polygons, the largest first. Their rings do not repeat their first corner.
std::vector<Shape> to_shapes(const GEOSGeometry* geometry, Kind kind);

}  // namespace pathvg::geos
