#include "data/metrics/region_scores.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <array>

namespace pathvg::metrics {
namespace {

constexpr int region_scores_version = 1;

Json ranking_to_json(const Ranking& ranking, const RegionScores& scores) {
  const Counts counts = ranking.at(0);
  const auto if_annotated = [&](double value) { return counts.targets > 0 ? Json(value) : Json(); };
  Json json = {{"targets", counts.targets},
               {"found", counts.found},
               {"hits", counts.hits},
               {"precision", counts.precision()},
               {"recall", if_annotated(counts.recall())},
               {"F1", if_annotated(counts.f1())},
               {"AP", if_annotated(ranking.average_precision())},
               {"FROC_score", if_annotated(scores.froc_score(ranking))},
               {"FROC", Json::array()}};
  for (const auto& [threshold, sensitivity, false_positives] : froc_curve(ranking)) {
    const auto wrong = static_cast<double>(false_positives);
    json["FROC"].push_back({{"threshold", threshold},
                            {"sensitivity", sensitivity},
                            {"false_per_slide", wrong / static_cast<double>(scores.slides)},
                            {"false_per_mm2", scores.tissue_mm2 > 0 ? Json(wrong / scores.tissue_mm2) : Json()}});
  }
  return json;
}

}  // namespace

std::vector<FrocPoint> froc_curve(const Ranking& ranking) {
  std::vector<FrocPoint> curve;
  Counts counts{.targets = ranking.targets()};
  for (const auto& [score, is_hit] : ranking.matches()) {
    ++counts.found;
    if (is_hit) ++counts.hits;
    if (curve.empty() || curve.back().threshold != score) curve.emplace_back();
    curve.back() = {score, counts.recall(), counts.found - counts.hits};
  }
  return curve;
}

double RegionScores::froc_score(const Ranking& ranking) const {
  constexpr std::array rates{0.25, 0.5, 1.0, 2.0, 4.0, 8.0};
  const std::vector<FrocPoint> curve = froc_curve(ranking);
  double sum = 0;
  for (const double rate : rates) {
    const auto allowed = static_cast<size_t>(rate * static_cast<double>(slides));
    const auto past = std::ranges::upper_bound(curve, allowed, {}, &FrocPoint::false_positives);
    if (past != curve.begin()) sum += std::prev(past)->sensitivity;
  }
  return sum / rates.size();
}

Json RegionScores::to_json() const {
  Json json = {{"version", region_scores_version}, {"slides", slides}, {"iou", least_iou}};
  std::vector<Match> matches;
  size_t targets = 0;
  for (const auto& [text, ranking] : by_text) {
    matches.insert(matches.end(), ranking.matches().begin(), ranking.matches().end());
    targets += ranking.targets();
  }
  json.update(ranking_to_json({std::move(matches), targets}, *this));
  for (const auto& [text, ranking] : by_text) json["by_text"][text] = ranking_to_json(ranking, *this);
  return json;
}

Cells RegionScores::cells() const {
  Cells rows{{"text", "targets", "found", "hits", "precision", "recall", "F1", "AP", "FROC score"}};
  for (const auto& [text, ranking] : by_text) {
    const Counts counts = ranking.at(0);
    rows.push_back({text, std::to_string(counts.targets), std::to_string(counts.found), std::to_string(counts.hits)});
    if (counts.targets == 0) continue;
    for (const double value :
         {counts.precision(), counts.recall(), counts.f1(), ranking.average_precision(), froc_score(ranking)})
      rows.back().push_back(fmt::format("{:.1f}", 100 * value));
  }
  return rows;
}

}  // namespace pathvg::metrics
