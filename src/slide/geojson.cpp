#include "pathvg/slide/geojson.h"

#include <nlohmann/json.hpp>
#include <opencv2/imgproc.hpp>

#include "pathvg/core/digest.h"
#include "pathvg/core/fail.h"
#include "pathvg/core/geometry.h"
#include "pathvg/core/log.h"
#include "pathvg/core/strings.h"

namespace pathvg::slide {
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

Outline with_polygon(Outline outline, const Json& rings, cv::Point origin) {
  for (const Json& ring : as_list(rings, 1)) {
    auto& points = outline.rings.emplace_back();
    for (const Json& point : as_list(ring, 3)) {
      for (const Json& number : as_list(point, 2)) {
        if (!number.is_number() || std::abs(number.get<double>()) > 1e7)
          refuse("{} is no place on a slide", excerpt(point));
      }
      points.emplace_back(point[0].get<double>() + origin.x, point[1].get<double>() + origin.y);
    }
  }
  // Start from an inverted infinite box, so that the first point replaces it.
  outline.box = {HUGE_VAL, HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
  for (const auto& [x, y] : outline.rings[0]) outline.box = hull(outline.box, {x, y, x, y});
  return outline;
}

std::vector<Outline> outlines_of(const Json& feature, cv::Point origin) {
  if (!member(feature, "geometry").is_object() && member(feature, "type") != "Feature")
    refuse("it is no GeoJSON feature");
  const Json& properties = member(feature, "properties");
  const Json& geometry = member(feature, "geometry");
  const Json& coordinates = member(geometry, "coordinates");
  if (const Json& kind = member(properties, "objectType"); !kind.is_null() && kind != "annotation") return {};
  if (member(geometry, "type") == "Polygon") return {with_polygon(labels_of(properties), coordinates, origin)};
  std::vector<Outline> parts;
  if (member(geometry, "type") == "MultiPolygon") {
    for (const Json& rings : as_list(coordinates, 0))
      parts.push_back(with_polygon(labels_of(properties), rings, origin));
  }
  return parts;
}

/// Makes a UUID from a hash of `contents`. It is of version 8, which leaves the choice of the hash to the writer.
std::string uuid_of(const std::string& contents) {
  const std::string hex = sha256(contents);
  return fmt::format("{}-{}-8{}-8{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(12, 3), hex.substr(15, 3),
                     hex.substr(18, 12));
}

}  // namespace

bool Outline::contains(cv::Point2d point) const {
  if (point.x < box.x1 || point.x > box.x2 || point.y < box.y1 || point.y > box.y2) return false;
  const auto is_inside = [&](const std::vector<cv::Point2d>& ring) {
    return cv::pointPolygonTest(std::vector<cv::Point2f>(ring.begin(), ring.end()), point, false) >= 0;
  };
  return is_inside(rings[0]) && std::none_of(rings.begin() + 1, rings.end(), is_inside);
}

std::vector<Outline> read_geojson(const fs::path& path, cv::Point origin) {
  Json features = read_json(path);
  if (member(features, "features").is_array()) features = Json(std::move(features["features"]));
  if (!features.is_array()) features = Json::array({features});
  std::vector<Outline> outlines;
  size_t left_out = 0;
  for (size_t number = 1; const Json& feature : features) {
    auto parts =
        within(fmt::format("{}: feature {}", path.string(), number), [&] { return outlines_of(feature, origin); });
    if (parts.empty()) ++left_out;
    for (Outline& part : parts) outlines.emplace_back(std::move(part)).feature = number;
    ++number;
  }
  if (left_out > 0)
    log_warning("{}: left out {} features that are points, lines or detections", path.string(), left_out);
  return outlines;
}

std::string text_of(const Outline& outline, const std::string& label) {
  for (const auto& [key, text] :
       {std::pair{"name", outline.name}, {"description", outline.description}, {"class", outline.classification}}) {
    if (!text.empty() && (label == "auto" || label == key)) return text;
  }
  return "";
}

std::array<int, 3> text_colour(size_t index) {
  constexpr std::array<std::array<int, 3>, 8> palette{{{0, 200, 110}, {255, 190, 0}, {0, 170, 255}, {255, 90, 20},
                                                       {0, 235, 235}, {190, 240, 40}, {40, 70, 255}, {140, 90, 30}}};
  return palette[index % palette.size()];
}

void write_geojson(const fs::path& path, std::span<const Region> regions, cv::Point origin, std::span<const std::string> texts) {
  AtomicFile file(path);
  file.write("{\"type\":\"FeatureCollection\",\"features\":[\n");
  for (const Region& region : regions) {
    const auto [x1, y1, x2, y2] = shifted(region.box, -origin.x, -origin.y);
    const Json ring = {{x1, y1}, {x2, y1}, {x2, y2}, {x1, y2}, {x1, y1}};
    const Json feature = {{"type", "Feature"},
                          {"id", uuid_of(ring.dump() + region.text)},
                          {"geometry", {{"type", "Polygon"}, {"coordinates", Json::array({ring})}}},
                          {"properties",
                           {{"objectType", "annotation"},
                            {"classification", {{"name", region.text}, {"color", text_colour(std::ranges::find(texts, region.text) - texts.begin())}}},
                            {"measurements", {{"score", region.score}}}}}};
    file.write((&region == regions.data() ? "" : ",") + json_line(feature));
  }
  file.write("]}\n");
  file.commit();
}

}  // namespace pathvg::slide
