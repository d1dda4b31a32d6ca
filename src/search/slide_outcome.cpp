#include "pathvg/search/slide_outcome.h"

#include <nlohmann/json.hpp>

#include "pathvg/datasets/annotation.h"

namespace pathvg::search {

Json SlideOutcome::to_json() const {
  Json json = {{"slide", slide.string()},
               {"folder", folder.string()},
               {"status", status},
               {"regions", Json::array()},
               {"error", error}};
  for (const auto& [box, score, text] : regions)
    json["regions"].push_back({{"box", datasets::box_to_json(box)}, {"score", score}, {"text", text}});
  return json;
}

SlideOutcome SlideOutcome::from_json(const Json& json) {
  return {.slide = json.at("slide").get<std::string>(),
          .folder = json.at("folder").get<std::string>(),
          .status = json.at("status"),
          .regions = regions_from_json(json.at("regions")),
          .error = json.at("error")};
}

std::vector<slide::Region> regions_from_json(const Json& list) {
  std::vector<slide::Region> regions;
  for (const Json& region : list)
    regions.push_back({datasets::parse_box(region.at("box"), "box"), region.at("score"), region.at("text")});
  return regions;
}

}  // namespace pathvg::search
