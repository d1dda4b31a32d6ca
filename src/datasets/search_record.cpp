#include "pathvg/datasets/search_record.h"

#include <nlohmann/json.hpp>

#include "pathvg/core/box_json.h"
#include "pathvg/core/fail.h"
#include "pathvg/core/geometry.h"
#include "pathvg/datasets/annotation.h"

namespace pathvg::datasets {
namespace {

constexpr int newest_regions_version = 1;

slide::Outline outline_from_json(const Json& json) {
  slide::Outline outline;
  outline.box = {HUGE_VAL, HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
  for (const auto& ring : json.at("rings").get<std::vector<std::vector<std::array<double, 2>>>>()) {
    if (ring.empty()) refuse("one of its outlines has no points");
    outline.rings.emplace_back();
    for (const auto& [x, y] : ring) {
      outline.rings.back().emplace_back(x, y);
      outline.box = hull(outline.box, {x, y, x, y});
    }
  }
  return outline;
}

}  // namespace

SearchRecord SearchRecord::read(const fs::path& path) {
  const Json json = read_json(path);
  return within(path.string(), [&] {
    try {
      check_format_version("search result", json.at("version"), newest_regions_version);
      SearchRecord record{.slide = json.at("slide").get<std::string>(),
                          .size = {json.at("size").at(0), json.at("size").at(1)},
                          .bounds = parse_box(json.at("bounds"), "bounds"),
                          .mpp = json.value("mpp", Json()).is_null() ? 0 : json["mpp"].get<double>(),
                          .tissue_mm2 = json.at("tissue_mm2").is_null() ? 0 : json["tissue_mm2"].get<double>(),
                          .is_complete = json.at("complete"),
                          .regions = regions_from_json(json.at("regions")),
                          .geojson_sha256 = json.value("geojson_sha256", "")};
      for (const auto& text : json.at("texts").items()) record.texts.push_back(text.key());
      for (const Json& outline : json.value("outlines", Json::array()))
        record.outlines.push_back(outline_from_json(outline));
      std::ranges::stable_sort(record.regions, std::greater(), &slide::Region::score);
      return record;
    } catch (const Json::exception& error) {
      refuse("is not the regions.json of a search: {}", error.what());
    }
  });
}

std::vector<slide::Region> regions_from_json(const Json& list) {
  std::vector<slide::Region> regions;
  for (const Json& region : list)
    regions.push_back({parse_box(region.at("box"), "box"), region.at("score"), region.at("text")});
  return regions;
}

}  // namespace pathvg::datasets
