#include "pathvg/slide/geojson.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <utility>

#include "pathvg/core/digest.h"
#include "pathvg/core/geometry.h"
#include "pathvg/core/json.h"

namespace pathvg::slide {
namespace {

/// Makes a UUID from a hash of `contents`. It is of version 8, which leaves the choice of the hash to the writer.
std::string uuid_of(const std::string& contents) {
  const std::string hex = sha256(contents);
  return fmt::format("{}-{}-8{}-8{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(12, 3), hex.substr(15, 3),
                     hex.substr(18, 12));
}

}  // namespace

std::array<int, 3> text_colour(size_t index) {
  constexpr std::array<std::array<int, 3>, 8> palette{{{0, 200, 110},
                                                       {255, 190, 0},
                                                       {0, 170, 255},
                                                       {255, 90, 20},
                                                       {0, 235, 235},
                                                       {190, 240, 40},
                                                       {40, 70, 255},
                                                       {140, 90, 30}}};
  return palette[index % palette.size()];
}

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

}  // namespace pathvg::slide
