#include "data/metrics/results.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/core/fail.h"
#include "base/output/table.h"
#include "data/splits/audit.h"

namespace pathvg::metrics {
namespace {

constexpr int results_format_version = 1;

Scores scores_of(const datasets::Split& split, std::span<const ScoredBox> boxes, const Bootstrap& bootstrap) {
  const Metrics metrics(split, boxes);
  return {metrics, bootstrap.headline(metrics)};
}

std::string breakdown_table(const std::string& split, const Breakdown& breakdown) {
  Cells cells{{split + " by " + breakdown.key, "rows", "Acc@0.50", "Acc@0.70", "mean IoU", "95% interval of Acc@0.50"}};
  for (const auto& [label, rows, figures] : breakdown.strata) {
    std::vector<std::string>& line = cells.emplace_back(std::vector{label, std::to_string(rows)});
    for (const Estimate& figure : figures) line.push_back(fmt::format("{:.2f}", 100 * figure.value));
    line.push_back(fmt::format("{:.1f} to {:.1f}", 100 * figures[0].low, 100 * figures[0].high));
  }
  return text_table(cells);
}

}  // namespace

SplitResult::SplitResult(const datasets::Split& rows, std::vector<ScoredBox> boxes)
    : split(&rows),
      predictions(std::move(boxes)),
      bootstrap(rows),
      own(scores_of(rows, predictions, bootstrap)),
      ceiling(datasets::measure_ambiguity(rows).ceiling) {}

void SplitResult::add_text_alone(const datasets::Split& train) {
  text_alone = scores_of(*split, predict_from_text_alone(train, *split), bootstrap);
}

void SplitResult::compare_with(std::span<const ScoredBox> other) {
  gain = bootstrap.difference(own.metrics, Metrics(*split, other));
}

std::string describe_ceiling(const SplitResult& result) {
  if (result.ceiling == 1) return "";
  return fmt::format(
      "{}: some texts have several boxes in an image, so Acc@0.50 has a ceiling of about {:.1f}; AP50 scores them all",
      result.split->name, 100 * result.ceiling);
}

std::string results_table(std::span<const SplitResult> results, bool with_text_alone) {
  std::vector<std::tuple<std::string, size_t, Headline>> lines;
  const auto add = [&](const SplitResult& result, const char* suffix, const Headline& figures) {
    lines.emplace_back(result.split->name + suffix, result.split->rows.size(), figures);
  };
  for (const SplitResult& result : results) add(result, "", result.own.headline);
  for (const SplitResult& result : results) {
    if (with_text_alone && result.text_alone) add(result, ", text alone", result.text_alone->headline);
    if (result.gain) add(result, ", less the other run", *result.gain);
  }
  size_t width = 5;
  for (const auto& [name, rows, figures] : lines) width = std::max(width, name.size());
  std::string table = fmt::format("{:{}}  {:>7}  {:>8}  {:>8}  {:>8}  {}\n", "split", width, "rows", "Acc@0.50",
                                  "Acc@0.70", "mean IoU", "95% interval of Acc@0.50");
  for (const auto& [name, rows, figures] : lines) {
    table += fmt::format("{:{}}  {:7}  {:8.2f}  {:8.2f}  {:8.2f}  {:.1f} to {:.1f}\n", name, width, rows,
                         100 * figures[0].value, 100 * figures[1].value, 100 * figures[2].value, 100 * figures[0].low,
                         100 * figures[0].high);
  }
  constexpr size_t most_texts_listed = 30;
  for (const SplitResult& result : results) {
    if (!result.has_many_targets || !result.detection) continue;
    auto cells = result.detection->cells();
    cells[0][0] = result.split->name;
    if (cells.size() > most_texts_listed + 2) cells = {{cells[0].begin(), cells[0].begin() + 3}, cells.back()};
    table += "\n" + text_table(cells);
    if (result.ceiling < 1) table += describe_ceiling(result) + "\n";
  }
  for (const SplitResult& result : results) {
    for (const Breakdown& breakdown : result.breakdowns) table += "\n" + breakdown_table(result.split->name, breakdown);
  }
  return table;
}

Json results_to_json(std::span<const SplitResult> results, bool with_text_alone) {
  Json json = {{"version", results_format_version}};
  for (const SplitResult& result : results) {
    const std::string& name = result.split->name;
    json["splits"][name] = result.own.metrics.to_json();
    json["splits"][name]["ceiling"] = result.ceiling;
    if (result.detection) json["splits"][name].update(result.detection->to_json());
    json["intervals"][name] = intervals_to_json(result.own.headline);
    json["by_box_size"][name] = strata_to_json(by_box_size(*result.split, result.predictions));
    json["by_position_words"][name] = strata_to_json(by_position_words(*result.split, result.predictions));
    for (const Breakdown& one : result.breakdowns) json["by"][one.key][name] = strata_to_json(one.strata);
    json["fingerprints"][name] = datasets::fingerprint(*result.split);
    if (const auto& alone = result.text_alone; with_text_alone && alone)
      json["text_alone"][name] = alone->metrics.to_json();
    if (const auto& gain = result.gain) {
      for (size_t i = 0; const auto& [value, low, high] : *gain)
        json["comparison"][name][headline_keys[i++]] = {{"difference", value}, {"interval", {low, high}}};
    }
  }
  return json;
}

Json read_results(const fs::path& path) {
  Json results = read_json(path);
  within(path.string(), [&] {
    const auto has_count = [](const Json& scores) { return scores.contains("count"); };
    if (!results.contains("splits") || !results["splits"].is_object() || results["splits"].empty() ||
        !std::ranges::all_of(results["splits"], has_count))
      refuse("does not hold the results of pathvg eval");
    check_format_version("results", results.value("version", Json(1)), results_format_version);
  });
  return results;
}

}  // namespace pathvg::metrics
