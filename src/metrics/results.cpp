#include "pathvg/metrics/results.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "pathvg/core/text_table.h"
#include "pathvg/datasets/audit.h"
#include "pathvg/text/position_words.h"

namespace pathvg::metrics {
namespace {

constexpr int results_format_version = 1;

Scores scores_of(const datasets::Split& split, std::span<const ScoredBox> boxes, const Bootstrap& bootstrap) {
  const Metrics metrics(split, boxes);
  return {metrics, bootstrap.headline(metrics)};
}

std::vector<Stratum> stratify(const SplitResult& result, const std::vector<std::string>& labels,
                              const std::function<size_t(const datasets::Annotation&)>& label_of) {
  std::vector<datasets::Split> parts(labels.size());
  std::vector<std::vector<double>> hits(labels.size());
  for (size_t index = 0; const datasets::Annotation& row : result.split->rows) {
    const size_t label = label_of(row);
    parts[label].rows.push_back(row);
    hits[label].push_back(result.own.metrics.ious()[index++] > 0.5 ? 1 : 0);
  }
  std::vector<Stratum> strata;
  for (size_t i = 0; i < labels.size(); ++i) {
    if (!hits[i].empty()) strata.push_back({labels[i], hits[i].size(), Bootstrap(parts[i]).mean(hits[i])});
  }
  return strata;
}

Json strata_to_json(const std::vector<Stratum>& strata) {
  Json json;
  for (const auto& [label, rows, accuracy] : strata)
    json[label] = {{"count", rows}, {"Acc@0.50", accuracy.value}, {"interval", {accuracy.low, accuracy.high}}};
  return json;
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
    json["by_box_size"][name] = strata_to_json(by_box_size(result));
    json["by_position_words"][name] = strata_to_json(by_position_words(result));
    if (with_text_alone && result.text_alone) json["text_alone"][name] = result.text_alone->metrics.to_json();
    if (!result.gain) continue;
    for (size_t i = 0; const auto& [value, low, high] : *result.gain)
      json["comparison"][name][headline_keys[i++]] = {{"difference", value}, {"interval", {low, high}}};
  }
  return json;
}

std::vector<Stratum> by_box_size(const SplitResult& result) {
  const bool relative = result.split->knows_sizes();
  const std::array limits = relative ? std::array{5.0, 10.0, 20.0, 40.0} : std::array{32.0, 64.0, 128.0, 256.0};
  const char* unit = relative ? "%" : " px";
  std::vector labels{fmt::format("under {}{}", limits.front(), unit)};
  for (size_t i = 1; i < limits.size(); ++i)
    labels.push_back(fmt::format("{} to {}{}", limits[i - 1], limits[i], unit));
  labels.push_back(fmt::format("{}{} or more", limits.back(), unit));
  return stratify(result, labels, [&](const datasets::Annotation& row) {
    const double side = std::sqrt(row.box.area()) * (relative ? 100.0 / std::max(row.size.width, row.size.height) : 1);
    return std::ranges::upper_bound(limits, side) - limits.begin();
  });
}

std::vector<Stratum> by_position_words(const SplitResult& result) {
  return stratify(result, {"with", "without"},
                  [](const datasets::Annotation& row) { return text::names_position(row.expressions[0]) ? 0 : 1; });
}

}  // namespace pathvg::metrics
