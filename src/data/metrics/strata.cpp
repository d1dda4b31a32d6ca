#include "data/metrics/strata.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <map>
#include <set>

#include "base/core/fail.h"
#include "base/core/strings.h"
#include "base/text/position_words.h"

namespace pathvg::metrics {
namespace {

constexpr size_t most_strata = 2000;

std::vector<Stratum> stratify(const datasets::Split& split, std::span<const ScoredBox> predictions,
                              const std::vector<std::string>& labels,
                              const std::function<size_t(const datasets::Annotation&)>& label_of) {
  std::vector<datasets::Split> parts(labels.size());
  std::vector<std::vector<ScoredBox>> boxes(labels.size());
  for (size_t index = 0; const datasets::Annotation& row : split.rows) {
    const size_t label = label_of(row);
    parts[label].rows.push_back(row);
    boxes[label].push_back(predictions[index++]);
  }
  std::vector<Stratum> strata;
  for (size_t i = 0; i < labels.size(); ++i) {
    if (!boxes[i].empty())
      strata.push_back({labels[i], boxes[i].size(), Bootstrap(parts[i]).headline(Metrics(parts[i], boxes[i]))});
  }
  return strata;
}

/// The row's value of a key, or an empty string.
std::string value_of_key(const datasets::Annotation& row, const std::string& key) {
  for (auto& [name, value] : datasets::labels_of(row)) {
    if (ascii_lower(trim(name)) == ascii_lower(trim(key))) return std::move(value);
  }
  return "";
}

/// Each value of a key in a split, in the order of a table.
std::vector<std::string> values_of_key(const datasets::Split& split, const std::string& key) {
  std::set<std::string> distinct;
  for (const datasets::Annotation& row : split.rows) distinct.insert(value_of_key(row, key));
  std::vector<std::string> values(distinct.begin(), distinct.end());
  std::ranges::stable_sort(values, {}, [](const std::string& value) {
    return std::pair(value.empty(), parse_number(value).value_or(INFINITY));
  });
  return values;
}

}  // namespace

std::vector<Stratum> by_box_size(const datasets::Split& split, std::span<const ScoredBox> predictions) {
  const bool relative = split.knows_sizes();
  const std::array limits = relative ? std::array{5.0, 10.0, 20.0, 40.0} : std::array{32.0, 64.0, 128.0, 256.0};
  const char* unit = relative ? "%" : " px";
  std::vector labels{fmt::format("under {}{}", limits.front(), unit)};
  for (size_t i = 1; i < limits.size(); ++i)
    labels.push_back(fmt::format("{} to {}{}", limits[i - 1], limits[i], unit));
  labels.push_back(fmt::format("{}{} or more", limits.back(), unit));
  return stratify(split, predictions, labels, [&](const datasets::Annotation& row) {
    const double side = std::sqrt(row.box.area()) * (relative ? 100.0 / std::max(row.size.width, row.size.height) : 1);
    return std::ranges::upper_bound(limits, side) - limits.begin();
  });
}

std::vector<Stratum> by_position_words(const datasets::Split& split, std::span<const ScoredBox> predictions) {
  return stratify(split, predictions, {"with", "without"},
                  [](const datasets::Annotation& row) { return text::names_position(row.expressions[0]) ? 0 : 1; });
}

Breakdown by_key(const datasets::Split& split, std::span<const ScoredBox> predictions, const std::string& key) {
  std::vector<std::string> labels = values_of_key(split, key);
  std::map<std::string, size_t> index_of;
  for (const std::string& label : labels) index_of.emplace(label, index_of.size());
  if (labels.back().empty()) labels.back() = fmt::format("(no {})", key);
  return {key, stratify(split, predictions, labels,
                        [&](const datasets::Annotation& row) { return index_of.at(value_of_key(row, key)); })};
}

void check_breakdown_key(std::span<const datasets::Split> splits, const std::string& key) {
  bool is_known = false;
  for (const datasets::Split& split : splits) {
    const std::vector<std::string> values = values_of_key(split, key);
    if (values.size() > most_strata)
      refuse("{}: {} has {} values, and --by takes at most {}", split.source, key, values.size(), most_strata);
    is_known = is_known || !values.front().empty();
  }
  if (is_known) return;
  std::set<std::string> keys;
  for (const auto& [name, value] : datasets::labels_of(splits[0].rows[0])) keys.insert(name);
  refuse("{}: no row has a text or a number under \"{}\"; its first row has {}", splits[0].source, key,
         fmt::join(keys, ", "));
}

Json strata_to_json(const std::vector<Stratum>& strata) {
  Json json;
  for (const auto& [label, rows, figures] : strata) {
    Json scores = {{"count", rows}};
    for (size_t i = 0; i < figures.size(); ++i) scores[headline_keys[i]] = figures[i].value;
    scores["interval"] = {figures[0].low, figures[0].high};
    json[label] = scores;
  }
  return json;
}

}  // namespace pathvg::metrics
