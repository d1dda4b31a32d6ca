#include "apps/reports/written_report.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/geometry/box_json.h"

namespace pathvg::reports {
namespace {

Json slot_to_json(const DraftSlot& slot) {
  return {{"value", slot.value.empty() ? Json() : Json(slot.value)}, {"confidence", slot.confidence}};
}

Json finding_to_json(const DraftFinding& finding, const std::vector<ScoredBox>& evidence) {
  Json json = slot_to_json(finding.slot);
  json["attributes"] = Json::object();
  for (const DraftAttribute& attribute : finding.attributes) {
    Json& own = json["attributes"][attribute.key] = slot_to_json(attribute.slot);
    if (attribute.range) own["range"] = Json::array({attribute.range->low, attribute.range->high});
  }
  json["evidence"] = Json::array();
  for (const auto& [box, share] : evidence) json["evidence"].push_back({{"box", box_to_json(box)}, {"score", share}});
  return json;
}

}  // namespace

std::string WrittenReport::text() const {
  if (status == "no_tissue") return "No tissue was found on the slide.";
  return status == "written" ? draft.report.printed() : "";
}

Json WrittenReport::to_json() const {
  Json json = {{"id", id}, {"name", name}, {"status", status}, {"report", text()}, {"error", error}};
  if (status != "written") return json;
  json.update({{"unsure", unsure},
               {"unlike_training", is_unlike_training()},
               {"novelty", novelty},
               {"cautions", cautions},
               {"organ", slot_to_json(draft.organ)},
               {"procedure", slot_to_json(draft.procedure)},
               {"note", slot_to_json(draft.note)},
               {"unit", in_microns ? "um" : "px"}});
  for (const char* list : {"findings", "also_considered", "similar"}) json[list] = Json::array();
  for (size_t i = 0; i < draft.findings.size(); ++i)
    json["findings"].push_back(finding_to_json(draft.findings[i], evidence[i]));
  for (const DraftFinding& finding : draft.also_considered)
    json["also_considered"].push_back(slot_to_json(finding.slot));
  for (const SimilarCase& one : similar)
    json["similar"].push_back({{"id", one.id}, {"report", one.report}, {"similarity", one.similarity}});
  return json;
}

std::vector<std::string> unsure_slots(const Draft& draft, double least) {
  std::vector<std::string> names;
  if (draft.organ.confidence < least) names.emplace_back("organ");
  if (draft.procedure.confidence < least) names.emplace_back("procedure");
  for (const DraftFinding& finding : draft.findings) {
    if (finding.slot.confidence < least) names.push_back(finding.slot.value);
    for (const DraftAttribute& attribute : finding.attributes) {
      if (attribute.is_left_out || attribute.slot.confidence < least) names.push_back(attribute.key);
    }
  }
  if (draft.has_unnamed_finding) names.emplace_back("a finding that is too rare to name");
  // That a finding is absent is a claim too, and a missed carcinoma is the worst mistake.
  for (const DraftFinding& finding : draft.also_considered) {
    if (1 - finding.slot.confidence < least) names.push_back(fmt::format("absence of {}", finding.slot.value));
  }
  if (draft.note.confidence < least) names.emplace_back("note");
  return names;
}

}  // namespace pathvg::reports
