#include "data/regions/search_record.h"

#include <nlohmann/json.hpp>

#include "base/core/digest.h"
#include "base/core/fail.h"
#include "base/geometry/box_json.h"
#include "base/geometry/geometry.h"

namespace pathvg::regions {
namespace {

std::string recipe_of(Json run) {
  if (!run.is_object()) return "";
  // A model is known by its digest, where there is one, and then its path does not count.
  if (run.contains("model_key")) run = {{"model_key", run["model_key"]}, {"settings", run["settings"]}};
  for (const char* own : {"mpp", "region"}) {
    if (run["settings"].is_object()) run["settings"].erase(own);
  }
  return run.dump();
}

Outline outline_from_json(const Json& json) {
  Outline outline;
  outline.name = json.value("name", "");
  outline.box = {HUGE_VAL, HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
  for (const auto& ring : json.at("rings").get<std::vector<std::vector<std::array<double, 2>>>>()) {
    if (ring.empty()) refuse("one of its outlines has no points");
    outline.rings.emplace_back();
    for (const auto& [x, y] : ring) {
      outline.rings.back().emplace_back(x, y);
      if (outline.rings.size() == 1) outline.box = hull(outline.box, {x, y, x, y});
    }
  }
  return outline;
}

}  // namespace

void SearchRecord::refuse_other_search(const SearchRecord& other) const {
  if (texts != other.texts || recipe != other.recipe)
    refuse(
        "{} and {} were searched with other texts, models or settings, as when a second search was stopped; run that "
        "search again",
        slide.string(), other.slide.string());
}

bool SearchRecord::may_be_of(const fs::path& file) const {
  return slide_digest.empty() || slide_digest == sampled_digest(file);
}

SearchRecord SearchRecord::read(const fs::path& path) {
  const Json json = read_json(path);
  return within(path.string(), [&] {
    try {
      check_format_version("search result", json.at("version"), regions_format_version);
      SearchRecord record{.slide = json.at("slide").get<std::string>(),
                          .size = {json.at("size").at(0), json.at("size").at(1)},
                          .bounds = parse_box(json.at("bounds"), "bounds"),
                          .mpp = json.value("mpp", Json()).is_null() ? 0 : json["mpp"].get<double>(),
                          .tissue_mm2 = json.at("tissue_mm2").is_null() ? 0 : json["tissue_mm2"].get<double>(),
                          .is_complete = json.at("complete"),
                          .regions = regions_from_json(json.at("regions")),
                          .geojson_sha256 = json.value("geojson_sha256", ""),
                          .slide_digest = json.value("slide_digest", ""),
                          .recipe = recipe_of(json.value("run", Json()))};
      for (const auto& text : json.at("texts").items()) record.texts.push_back(text.key());
      record.outlines = outlines_from_json(json.value("outlines", Json::array()));
      std::ranges::stable_sort(record.regions, std::greater(), &Region::score);
      return record;
    } catch (const Json::exception& error) {
      refuse("is not the regions.json of a search: {}", error.what());
    }
  });
}

std::vector<Region> regions_from_json(const Json& list) {
  std::vector<Region> regions;
  for (const Json& region : list)
    regions.push_back({parse_box(region.at("box"), "box"), region.at("score"), region.at("text")});
  return regions;
}

std::vector<Outline> outlines_from_json(const Json& list) {
  std::vector<Outline> outlines;
  std::ranges::transform(list, std::back_inserter(outlines), outline_from_json);
  return outlines;
}

}  // namespace pathvg::regions
