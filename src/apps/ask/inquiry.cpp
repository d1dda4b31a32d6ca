#include "apps/ask/inquiry.h"

#include <nlohmann/json.hpp>

#include "base/geometry/box_json.h"

namespace pathvg::ask {
namespace {

constexpr int trace_format_version = 1;

Json evidence_to_json(const Evidence& evidence) {
  Json json = {{"number", evidence.number},
               {"source", name_of(evidence.source)},
               {"query", evidence.query},
               {"text", evidence.text}};
  if (!evidence.failure.empty()) json["failure"] = storable_name(evidence.failure);
  if (evidence.inside > 0) json["inside"] = evidence.inside;
  if (evidence.is_crop()) {
    json.update({{"box", box_to_json(evidence.regions[0].box)},
                 {"score", evidence.regions[0].score},
                 {"magnification", evidence.magnification > 0 ? Json(evidence.magnification) : Json()}});
  } else {
    json["boxes"] = Json::array();
    for (const ScoredBox& region : evidence.regions) json["boxes"].push_back(box_to_json(region.box));
  }
  return json;
}

}  // namespace

Json Inquiry::to_answer() const {
  Json regions = Json::array();
  for (const int number : cited) {
    for (const ScoredBox& region : evidence[number - 1].regions) regions.push_back(box_to_json(region.box));
  }
  return {{"Id", question.id},
          {"Question", question.text},
          {"Answer", status == "answered" ? Json(answer) : Json()},
          {"status", status},
          {"explanation", explanation},
          {"regions", regions},
          {"error", storable_name(error)}};
}

Json Inquiry::to_trace() const {
  Json json = {{"version", trace_format_version}};
  json.update(to_answer());
  json.update({{"choices", question.choices},
               {"slide", storable_name(slide.path)},
               {"cited", cited},
               {"cautions", cautions},
               {"steps", Json::array()},
               {"evidence", Json::array()}});
  for (const Step& step : steps) {
    json["steps"].push_back({{"decision", step.decision ? step.decision->to_json() : Json()},
                             {"reply", step.reply},
                             {"rejected", step.rejected},
                             {"found", step.evidence},
                             {"remark", step.remark}});
  }
  for (const Evidence& one : evidence) json["evidence"].push_back(evidence_to_json(one));
  return json;
}

}  // namespace pathvg::ask
