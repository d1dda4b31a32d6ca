#include "pathvg/search/slide_outcome.h"

#include <nlohmann/json.hpp>

#include "pathvg/core/box_json.h"
#include "pathvg/datasets/annotation.h"
#include "pathvg/datasets/search_record.h"

namespace pathvg::search {

Json SlideOutcome::to_json() const {
  Json json = {{"slide", slide.string()},
               {"name", name},
               {"folder", folder.string()},
               {"status", status},
               {"regions", Json::array()},
               {"counts", tallies_to_json(tallies)},
               {"mpp", mpp},
               {"cautions", cautions},
               {"error", error}};
  for (const auto& [box, score, text] : regions)
    json["regions"].push_back({{"box", box_to_json(box)}, {"score", score}, {"text", text}});
  return json;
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
  outcome.regions = datasets::regions_from_json(json.at("regions"));
  outcome.tallies = tallies_from_json(json.at("counts"));
  outcome.mpp = json.at("mpp").is_null() ? 0 : json["mpp"].get<double>();
  outcome.cautions = json.at("cautions").get<std::vector<std::string>>();
}

}  // namespace pathvg::search
