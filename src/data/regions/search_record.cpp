#include "data/regions/search_record.h"

#include <nlohmann/json.hpp>

#include "base/core/digest.h"
#include "base/core/fail.h"
#include "base/geometry/box_json.h"
#include "base/geometry/geometry.h"
#include "data/regions/record_file.h"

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

Region outline_from_json(const Json& json) {
  std::vector<Ring> rings;
  for (const auto& ring : json.at("rings").get<std::vector<std::vector<std::array<double, 2>>>>()) {
    rings.emplace_back();
    for (const auto& [x, y] : ring) rings.back().emplace_back(x, y);
  }
  if (rings.empty() || std::ranges::any_of(rings, &Ring::empty)) refuse("one of its outlines has no points");
  return {Shape::polygon(std::move(rings)), json.value("name", "")};
}

Region region_from_json(const Json& json, cv::Point origin) {
  Region region{
      {parse_box(json.at("box"), "box")}, json.at("text"), json.at("score"), json.value("id", ""), Origin::hit};
  if (region.id.empty()) region.id = id_for(region.box, region.text, origin);
  if (json.value("verdict", "") == name_of(Verdict::accepted)) region.verdict = Verdict::accepted;
  return region;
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

SearchRecord SearchRecord::read_head(const fs::path& path) {
  const Json json = read_record(path);
  return within(path.string(), [&] { return from_json(json); });
}

SearchRecord SearchRecord::read(const fs::path& path) try {
  SearchRecord record = read_head(path);
  if (record.is_of_objects && record.regions.empty())
    read_record(path,
                [&](const Json& json) { record.regions.push_back(region_from_json(json, origin_of(record.bounds))); });
  return record;
} catch (const Json::exception& error) {
  refuse("{}: is not the regions.json of a search: {}", path.string(), error.what());
}

SearchRecord SearchRecord::from_json(const Json& json) try {
  check_format_version("search result", json.at("version"), regions_format_version);
  SearchRecord record{.slide = json.at("slide").get<std::string>(),
                      .size = {json.at("size").at(0), json.at("size").at(1)},
                      .bounds = parse_box(json.at("bounds"), "bounds"),
                      .mpp = json.value("mpp", Json()).is_null() ? 0 : json["mpp"].get<double>(),
                      .tissue_mm2 = json.at("tissue_mm2").is_null() ? 0 : json["tissue_mm2"].get<double>(),
                      .is_complete = json.at("complete"),
                      .regions = regions_from_json(json),
                      .geojson_sha256 = json.value("geojson_sha256", ""),
                      .slide_digest = json.value("slide_digest", ""),
                      .recipe = recipe_of(json.value("run", Json())),
                      .round = json.value("round", 0),
                      .is_of_objects = json.value("scores", "") == "objects"};
  for (const auto& text : json.at("texts").items()) record.texts.push_back(text.key());
  for (const Json& outline : json.value("outlines", Json::array()))
    record.outlines.push_back(outline_from_json(outline));
  std::ranges::stable_sort(record.regions, std::greater(), &Region::score);
  return record;
} catch (const Json::exception& error) {
  refuse("is not the regions.json of a search: {}", error.what());
}

Json regions_to_json(std::span<const Region> regions, double mpp) {
  Json list = Json::array();
  for (const Region& region : regions) {
    list.push_back({{"box", box_to_json(region.box)},
                    {"score", region.score},
                    {"text", region.text},
                    {"box_um", mpp > 0 ? box_to_json(scaled(region.box, mpp)) : Json()},
                    {"id", region.id}});
    if (region.verdict != Verdict::undecided) list.back()["verdict"] = name_of(region.verdict);
  }
  return list;
}

std::vector<Region> regions_from_json(const Json& record, const char* key) {
  const cv::Point origin = origin_of(parse_box(record.at("bounds"), "bounds"));
  std::vector<Region> regions;
  for (const Json& json : record.at(key)) regions.push_back(region_from_json(json, origin));
  return regions;
}

}  // namespace pathvg::regions
