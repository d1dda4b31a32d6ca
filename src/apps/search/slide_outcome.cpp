#include "apps/search/slide_outcome.h"

#include <nlohmann/json.hpp>

#include "base/geometry/box_json.h"
#include "data/regions/search_record.h"
#include "data/splits/annotation.h"

namespace pathvg::search {

Json regions_to_json(std::span<const regions::Region> regions, std::span<const std::string> verdicts) {
  Json list = Json::array();
  for (const auto& [box, score, text] : regions) {
    list.push_back({{"box", box_to_json(box)}, {"score", score}, {"text", text}});
    if (!verdicts.empty()) list.back()["verdict"] = verdicts[list.size() - 1];
  }
  return list;
}

Json SlideOutcome::to_json() const {
  return {{"slide", slide.string()},
          {"name", name},
          {"folder", folder.string()},
          {"status", status},
          {"regions", regions_to_json(regions, verdicts)},
          {"counts", tallies_to_json(tallies)},
          {"mpp", mpp},
          {"cautions", cautions},
          {"error", error},
          {"columns", Json::object_t(columns.begin(), columns.end())}};
}

SlideOutcome SlideOutcome::from_json(const Json& json) {
  SlideOutcome outcome{.slide = json.at("slide").get<std::string>(),
                       .name = json.at("name"),
                       .folder = json.at("folder").get<std::string>(),
                       .status = {},
                       .error = json.at("error")};
  read_answer(json, outcome);
  return outcome;
}

void read_answer(const Json& json, SlideOutcome& outcome) {
  outcome.status = json.at("status");
  const Json& regions = json.at(json.contains("reviewed_regions") ? "reviewed_regions" : "regions");
  outcome.regions = regions::regions_from_json(regions);
  if (outcome.regions.empty() && outcome.status == "found") outcome.status = "no_match";
  outcome.verdicts.clear();
  for (const Json& region : regions) outcome.verdicts.push_back(region.value("verdict", ""));
  outcome.columns.clear();
  for (const Json columns = json.value("columns", Json::object()); const auto& [heading, value] : columns.items())
    outcome.columns.emplace_back(heading, value);
  outcome.tallies = tallies_from_json(json.at("counts"));
  outcome.mpp = json.at("mpp").is_null() ? 0 : json["mpp"].get<double>();
  outcome.cautions = json.at("cautions").get<std::vector<std::string>>();
}

}  // namespace pathvg::search
