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

/// Makes a UUID from a hash of `contents`. It is of version 8, which leaves the choice of the hash to the writer.
std::string uuid_of(const std::string& contents) {
  const std::string hex = sha256(contents);
  return fmt::format("{}-{}-8{}-8{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(12, 3), hex.substr(15, 3),
                     hex.substr(18, 12));
}

}  // namespace

GeoJsonWriter::GeoJsonWriter(const fs::path& path, cv::Point origin) : file_(path), origin_(origin) {
  file_.write("{\"type\":\"FeatureCollection\",\"features\":[\n");
}

void GeoJsonWriter::add(const Box& box, const std::string& classification, size_t colour, const Json& measurements) {
  const auto [x1, y1, x2, y2] = shifted(box, -origin_.x, -origin_.y);
  const Json ring = {{x1, y1}, {x2, y1}, {x2, y2}, {x1, y2}, {x1, y1}};
  const Json feature = {{"type", "Feature"},
                        {"id", uuid_of(ring.dump() + classification)},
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
  for (const auto& [box, score, text] : regions)
    file.add(box, text, std::ranges::find(texts, text) - texts.begin(), {{"score", score}});
  file.commit();
}

}  // namespace pathvg::regions
