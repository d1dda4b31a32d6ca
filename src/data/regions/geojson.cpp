#include "data/regions/geojson.h"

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
  const Json ring = closed_ring_of(region.box, origin_);
  const Json feature = {{"type", "Feature"},
                        {"id", region.id.empty() ? id_for(region.box, classification, origin_) : region.id},
                        {"geometry", {{"type", "Polygon"}, {"coordinates", Json::array({ring})}}},
                        {"properties",
                         {{"objectType", "annotation"},
                          {"classification", {{"name", classification}, {"color", text_colour(colour)}}},
                          {"measurements", measurements}}}};
  file_.write((std::exchange(is_empty_, false) ? "" : ",") + json_line(feature));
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
