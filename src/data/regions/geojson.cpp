#include "data/regions/geojson.h"

#include <fmt/compile.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <utility>

#include "base/core/digest.h"
#include "base/core/json.h"
#include "base/geometry/geometry.h"
#include "base/output/pictures.h"

namespace pathvg::regions {
namespace {

Json closed_ring_of(const Box& box, cv::Point origin) {
  const auto [x1, y1, x2, y2] = shifted(box, -origin.x, -origin.y);
  return {{x1, y1}, {x2, y1}, {x2, y2}, {x1, y2}, {x1, y1}};
}

/// It is put together by hand, since JSON values for the corners of a million cells would take longer than the rest.
std::string geometry_text(const Shape& shape, cv::Point origin) {
  if (shape.kind == Kind::point) {
    const cv::Point2d place = centre_of(shape.box) - cv::Point2d(origin);
    return fmt::format(R"({{"type":"Point","coordinates":[{},{}]}})", place.x, place.y);
  }
  std::string rings = shape.rings.empty() ? closed_ring_of(shape.box, origin).dump() : "";
  for (const Ring& ring : shape.rings) {
    rings += rings.empty() ? "[" : ",[";
    for (const auto& [x, y] : ring)
      fmt::format_to(std::back_inserter(rings), FMT_COMPILE("[{},{}],"), x - origin.x, y - origin.y);
    rings += fmt::format("[{},{}]]", ring[0].x - origin.x, ring[0].y - origin.y);
  }
  return fmt::format(R"({{"type":"Polygon","coordinates":[{}]}})", rings);
}

}  // namespace

// The UUID is of version 8, which leaves the choice of the hash to the writer.
std::string id_for(const Box& box, const std::string& classification, cv::Point origin) {
  const std::string hex = sha256(closed_ring_of(box, origin).dump() + classification);
  return fmt::format("{}-{}-8{}-8{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(12, 3), hex.substr(15, 3),
                     hex.substr(18, 12));
}

GeoJsonWriter::GeoJsonWriter(const fs::path& path, cv::Point origin) : file_(path), origin_(origin) {
  file_.write("{\"type\":\"FeatureCollection\",\"features\":[\n");
}

void GeoJsonWriter::add(const Region& region, const std::string& classification, size_t colour,
                        const Json& measurements) {
  const bool is_detection = region.kind == Kind::point || (region.kind == Kind::object && !region.rings.empty());
  Json properties = {{"objectType", is_detection ? "detection" : "annotation"},
                     {"classification", {{"name", classification}, {"color", text_colour(colour)}}},
                     {"measurements", measurements}};
  if (region.kind == Kind::tissue) properties["metadata"] = {{"pathvg", "tissue"}};
  std::string rest = json_line(properties);
  rest.pop_back();
  file_.write(fmt::format(R"({}{{"type":"Feature","id":{},"geometry":{},"properties":{}}})"
                          "\n",
                          std::exchange(is_empty_, false) ? "" : ",",
                          Json(region.id.empty() ? id_for(region.box, classification, origin_) : region.id).dump(),
                          geometry_text(region, origin_), rest));
}

void GeoJsonWriter::commit() {
  file_.write("]}\n");
  file_.commit();
}

void write_geojson(const fs::path& path, std::span<const Region> regions, cv::Point origin,
                   std::span<const std::string> texts) {
  GeoJsonWriter file(path, origin);
  for (const Region& region : regions)
    file.add(region, region.text, std::ranges::find(texts, region.text) - texts.begin(), {{"score", region.score}});
  file.commit();
}

}  // namespace pathvg::regions
