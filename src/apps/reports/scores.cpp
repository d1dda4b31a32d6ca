#include "apps/reports/scores.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <numeric>
#include <set>

#include "base/core/fail.h"
#include "base/core/strings.h"
#include "base/output/table.h"
#include "base/text/unicode.h"
#include "data/metrics/text_scores.h"

namespace pathvg::reports {
namespace {

constexpr int report_scores_version = 1;
constexpr std::array leading_slots{"organ", "procedure", "first finding", "findings"};

std::string lower_case(const std::string& text) { return text::to_utf8(text::composed_lower_case(text)); }

/// The Jaccard index of the keywords of three or more characters.
double keyword_score(const std::string& truth, const std::string& prediction, const TextModels& models) {
  const auto keywords_of = [&](const std::string& text) {
    std::set<std::u32string> keywords;
    for (const std::string& keyword : words_of(text).empty() ? std::vector<std::string>() : models.keywords(text)) {
      if (std::u32string lower = text::composed_lower_case(keyword); lower.size() >= 3)
        keywords.insert(std::move(lower));
    }
    return keywords;
  };
  const std::set<std::u32string> own = keywords_of(truth);
  const std::set<std::u32string> other = keywords_of(prediction);
  const auto shared =
      static_cast<size_t>(std::ranges::count_if(own, [&](const auto& one) { return other.contains(one); }));
  return shared == 0 ? 0 : static_cast<double>(shared) / static_cast<double>(own.size() + other.size() - shared);
}

/// The cosine, stretched above 0.5 as REG does.
double embedding_score(const std::string& truth, const std::string& prediction, const TextModels& models) {
  const std::vector<double> own = models.embedding(truth);
  const std::vector<double> other = models.embedding(prediction);
  if (own.empty() || other.empty()) return 0;
  if (own.size() != other.size()) refuse("one embedding has {} numbers, and another {}", own.size(), other.size());
  const auto dot = [](const auto& a, const auto& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); };
  const double lengths = std::sqrt(dot(own, own) * dot(other, other));
  const double cosine = lengths > 0 ? dot(own, other) / lengths : 0;
  return cosine > 0.5 ? 2 * cosine - 1 : cosine;
}

/// One slide's figures, in the order of ReportScores::figures.
std::vector<std::pair<std::string, double>> figures_of_slide(const std::string& truth, const std::string& prediction,
                                                             bool is_exact, const TextModels& models) {
  const double rouge = metrics::reg_rouge(words_of(lower_case(truth)), words_of(lower_case(prediction)));
  const double bleu = metrics::reg_bleu(words_of(truth), words_of(prediction));
  std::vector<std::pair<std::string, double>> figures{{"ROUGE", rouge}, {"BLEU", bleu}, {"exact", is_exact ? 1 : 0}};
  const double keywords =
      models.keywords ? figures.emplace_back("KEY", keyword_score(truth, prediction, models)).second : 0;
  const double cosine =
      models.embedding ? figures.emplace_back("EMB", embedding_score(truth, prediction, models)).second : 0;
  if (models.keywords && models.embedding)
    figures.emplace_back("score", 0.15 * rouge + 0.15 * bleu + 0.4 * keywords + 0.3 * cosine);
  return figures;
}

/// For one slot, whether it was right on each slide that has it, and that slide's patient.
struct SlotOutcomes {
  std::vector<double> hits;
  std::vector<std::string> patients;
};

void tally_slots(const std::map<std::string, std::string>& truth, std::map<std::string, std::string> predicted,
                 const std::string& patient, std::map<std::string, SlotOutcomes>& outcomes) {
  for (const auto& [name, value] : truth) predicted.try_emplace(name);
  for (const auto& [name, value] : predicted) {
    outcomes[name].hits.push_back(truth.contains(name) && truth.at(name) == value ? 1 : 0);
    outcomes[name].patients.push_back(patient);
  }
}

Json interval_to_json(const metrics::Estimate& estimate) { return {estimate.low, estimate.high}; }

}  // namespace

std::map<std::string, std::string> slots_of(const Report& report) {
  std::map<std::string, std::multiset<std::string>> values;
  for (const auto& [name, value] :
       {std::pair{"organ", report.organ}, {"procedure", report.procedure}, {"note", report.note}}) {
    if (!value.empty()) values[name].insert(slot_key(value));
  }
  if (!report.findings.empty()) values["first finding"].insert(slot_key(report.findings[0].name));
  for (const Finding& finding : report.findings) {
    values["findings"].insert(slot_key(finding.name));
    for (const Attribute& attribute : finding.attributes)
      values[attribute.key].insert(slot_key(finding.name) + ": " + slot_key(attribute.value));
  }
  std::map<std::string, std::string> slots;
  for (const auto& [name, set] : values) slots[name] = fmt::format("{}", fmt::join(set, "\n"));
  return slots;
}

ReportScores::ReportScores(std::span<const SlideReport> truth, std::span<const SlideReport> predictions,
                           const TextModels& models)
    : count(truth.size()) {
  std::map<std::string, std::string> predicted_text;
  for (const SlideReport& report : predictions) predicted_text[slide_key(report.id)] = report.text;
  std::vector<std::string> patients;
  std::vector<std::vector<std::pair<std::string, double>>> by_slide;
  std::map<std::string, SlotOutcomes> outcomes;
  for (const SlideReport& report : truth) {
    const auto found = predicted_text.find(slide_key(report.id));
    const std::string prediction = found != predicted_text.end() ? found->second : "";
    missing += found == predicted_text.end() ? 1 : 0;
    const Report parsed = parse_report(report.text);
    kept_whole += parsed.whole.empty() ? 0 : 1;
    const auto true_slots = slots_of(parsed);
    const auto predicted_slots = slots_of(parse_report(prediction));
    tally_slots(true_slots, predicted_slots, patients.emplace_back(report.patient), outcomes);
    by_slide.push_back(figures_of_slide(report.text, prediction, true_slots == predicted_slots, models));
  }
  unmatched = predictions.size() - (count - missing);

  const metrics::Bootstrap bootstrap(patients);
  for (size_t figure = 0; figure < by_slide[0].size(); ++figure) {
    std::vector<double> values;
    for (const auto& slide : by_slide) values.push_back(slide[figure].second);
    figures.emplace_back(by_slide[0][figure].first, bootstrap.mean(values));
  }
  for (const auto& [name, slot] : outcomes)
    slots.push_back({name, slot.hits.size(), metrics::Bootstrap(slot.patients).mean(slot.hits)});
  std::ranges::stable_sort(slots, {}, [](const SlotScore& slot) {
    return std::pair(std::ranges::find(leading_slots, slot.name), -static_cast<int64_t>(slot.count));
  });
}

Json ReportScores::to_json() const {
  Json json = {{"version", report_scores_version}, {"count", count},           {"missing", missing},
               {"unmatched", unmatched},           {"kept_whole", kept_whole}, {"partial", is_partial()}};
  for (const auto& [name, figure] : figures) json[name] = figure.value;
  for (const auto& [name, figure] : figures) json["intervals"][name] = interval_to_json(figure);
  json["slots"] = Json::object();
  for (const auto& [name, slides, accuracy] : slots)
    json["slots"][name] = {{"count", slides}, {"accuracy", accuracy.value}, {"interval", interval_to_json(accuracy)}};
  return json;
}

std::string ReportScores::to_text() const {
  const auto row = [](const std::string& name, size_t slides, const metrics::Estimate& figure) {
    return std::vector{name, std::to_string(slides), fmt::format("{:.2f}", 100 * figure.value),
                       fmt::format("{:.1f} to {:.1f}", 100 * figure.low, 100 * figure.high)};
  };
  Cells cells{{"score", "slides", "percent", "95% interval"}};
  for (const auto& [name, figure] : figures)
    cells.push_back(row(name == "score" ? "REG's whole score" : name, count, figure));
  std::string text = text_table(cells);
  if (is_partial())
    text += "This is partial: REG's whole score also needs --keywords, and --embeddings or --endpoint.\n";
  cells = {{"slot", "slides", "right", "95% interval"}};
  for (const auto& [name, slides, accuracy] : slots) cells.push_back(row(name, slides, accuracy));
  return text + "\n" + text_table(cells);
}

}  // namespace pathvg::reports
