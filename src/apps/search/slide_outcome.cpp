#include "apps/search/slide_outcome.h"

#include <nlohmann/json.hpp>

namespace pathvg::search {

void SlideOutcome::take_answer(const Json& record) {
  status = record.at("status");
  regions = regions::regions_from_json(record, record.contains("reviewed_regions") ? "reviewed_regions" : "regions");
  region_count = record.value("region_count", regions.size());
  if (region_count == 0 && status == "found") status = "no_match";
  columns.clear();
  for (const Json stored = record.value("columns", Json::object()); const auto& [heading, value] : stored.items())
    columns.emplace_back(heading, value);
  tallies = tallies_from_json(record.at("counts"));
  mpp = record.at("mpp").is_null() ? 0 : record["mpp"].get<double>();
  cautions = record.at("cautions").get<std::vector<std::string>>();
}

Json SlideOutcome::to_json() const { return {{"error", error}}; }

SlideOutcome SlideOutcome::from_json(const Json& json) { return {{{}, {}, {}, json.at("error")}}; }

}  // namespace pathvg::search
