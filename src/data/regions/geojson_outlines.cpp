#include <nlohmann/json.hpp>

#include "base/core/fail.h"
#include "base/core/json.h"
#include "base/core/strings.h"
#include "data/regions/outline_list.h"

namespace pathvg::regions {
namespace {

const Json& member(const Json& object, const char* key) {
  static const Json absent;
  return object.is_object() && object.contains(key) ? object[key] : absent;
}

std::string text_or_nothing(const Json& value) {
  return value.is_string() ? std::string(trim(value.get<std::string>())) : "";
}

const Json::array_t& as_list(const Json& value, size_t least) {
  if (!value.is_array() || value.size() < least) refuse("its coordinates are not a polygon's: {}", excerpt(value));
  return value.get_ref<const Json::array_t&>();
}

Outline labels_of(const Json& properties) {
  Outline outline;
  outline.name = text_or_nothing(member(properties, "name"));
  outline.description = text_or_nothing(member(properties, "description"));
  if (outline.description.empty())
    outline.description = text_or_nothing(member(member(properties, "metadata"), "ANNOTATION_DESCRIPTION"));
  const Json& kind = member(properties, "classification");
  outline.classification = text_or_nothing(kind.is_object() ? member(kind, "name") : kind);
  // QuPath exports a class with a colon in its name as a list of parts, which are joined again here.
  for (const Json& part : member(kind, "names"))
    outline.classification += (outline.classification.empty() ? "" : ": ") + text_or_nothing(part);
  return outline;
}

Ring ring_of(const Json& points, size_t least, cv::Point origin) {
  Ring ring;
  for (const Json& point : as_list(points, least)) {
    if (!std::ranges::all_of(as_list(point, 2), &Json::is_number)) refuse("{} is no place on a slide", excerpt(point));
    ring.emplace_back(point[0].get<double>() + origin.x, point[1].get<double>() + origin.y);
  }
  return ring;
}

/// The kind of object, in the form of letters_and_digits. QuPath 0.4 and later say objectType, 0.3 says object_type,
/// and 0.2 puts the kind in the id.
std::string object_kind(const Json& feature) {
  for (const char* key : {"objectType", "object_type"}) {
    if (const Json& kind = member(member(feature, "properties"), key); !kind.is_null())
      return letters_and_digits(text_or_nothing(kind));
  }
  const std::string id = text_or_nothing(member(feature, "id"));
  if (id == "TMACoreObject") return "tmacore";
  if (id == "PathTileObject") return "tile";
  return id == "PathDetectionObject" || id == "PathCellObject" ? "detection" : "annotation";
}

void add_geometry(const Json& geometry, const Outline& labels, cv::Point origin, OutlineList& list) {
  const Json& type = member(geometry, "type");
  const Json& coordinates = member(geometry, "coordinates");
  const auto add_polygon = [&](const Json& polygon) {
    std::vector<Ring> rings;
    for (const Json& ring : as_list(polygon, 1)) rings.push_back(ring_of(ring, 3, origin));
    list.add_polygon(labels, std::move(rings));
  };
  if (type == "Polygon") {
    add_polygon(coordinates);
  } else if (type == "MultiPolygon") {
    std::ranges::for_each(as_list(coordinates, 0), add_polygon);
  } else if (type == "Point" || type == "MultiPoint") {
    list.add_points(labels, ring_of(type == "Point" ? Json::array({coordinates}) : coordinates, 0, origin));
  } else if (type == "GeometryCollection") {
    for (const Json& part : member(geometry, "geometries")) add_geometry(part, labels, origin, list);
  } else {
    list.leave_out("features that are lines or have no shape");
  }
}

/// An export of QuPath's whole hierarchy has each object's children inside its properties.
void add_feature(const Json& feature, size_t number, cv::Point origin, OutlineList& list) {
  if (!member(feature, "geometry").is_object() && member(feature, "type") != "Feature")
    refuse("it is no GeoJSON feature");
  const Json& properties = member(feature, "properties");
  Outline labels = labels_of(properties);
  labels.feature = number;
  // QuPath keeps an object's UUID through every edit. Other programs' ids are running numbers, or kinds of object.
  if (std::string id = ascii_lower(text_or_nothing(member(feature, "id")));
      id.size() == 36 && std::ranges::count(id, '-') == 4)
    labels.id = std::move(id);
  const std::string kind = object_kind(feature);
  labels.is_core = kind == "tmacore";
  labels.is_detection = kind == "detection" || kind == "cell";
  if (member(member(properties, "metadata"), "pathvg") == "tissue") labels.kind = Kind::tissue;
  if (labels.is_core && member(properties, "isMissing") == true) {
    list.leave_out("cores that are marked as missing");
  } else if (kind == "annotation" || labels.is_core || labels.is_detection) {
    // A cell's own outline is only its nucleus, grown by a fixed distance.
    const Json& nucleus = member(feature, "nucleusGeometry");
    add_geometry(nucleus.is_object() ? nucleus : member(feature, "geometry"), labels, origin, list);
  } else {
    list.leave_out("features that are tiles or other objects than annotations and detections");
  }
  for (const Json& child : member(properties, "childObjects")) add_feature(child, number, origin, list);
}

}  // namespace

void read_geojson_outlines(const fs::path& path, cv::Point origin, OutlineList& list) {
  Json features = read_foreign_json(path);
  if (member(features, "features").is_array()) features = Json(std::move(features["features"]));
  if (!features.is_array()) features = Json::array({features});
  for (size_t number = 0; const Json& feature : features) {
    ++number;
    within(fmt::format("{}: feature {}", path.string(), number), [&] { add_feature(feature, number, origin, list); });
  }
}

}  // namespace pathvg::regions
