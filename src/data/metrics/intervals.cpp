#include "data/metrics/intervals.h"

#include <nlohmann/json.hpp>

#include <numeric>
#include <unordered_map>

#include "base/core/random.h"

namespace pathvg::metrics {
namespace {

constexpr size_t resamples = 4000;

/// Each row's contribution to a headline figure: 1 or 0 for the two accuracies, and its IoU for the mean.
std::vector<double> row_values(const Metrics& metrics, size_t figure) {
  constexpr std::array thresholds{0.5, 0.7};
  std::vector<double> values = metrics.ious();
  if (figure < thresholds.size()) {
    for (double& value : values) value = value > thresholds[figure] ? 1 : 0;
  }
  return values;
}

std::vector<std::string> unit_names_of(const datasets::Split& split) {
  const bool one_group = std::ranges::all_of(
      split.rows, [&](const datasets::Annotation& row) { return row.group == split.rows[0].group; });
  std::vector<std::string> names;
  for (const datasets::Annotation& row : split.rows)
    names.push_back(one_group || row.group.empty() ? "image " + row.image : "group " + row.group);
  return names;
}

}  // namespace

Json intervals_to_json(const Headline& headline) {
  Json json;
  for (size_t i = 0; i < headline.size(); ++i) json[headline_keys[i]] = {headline[i].low, headline[i].high};
  return json;
}

Bootstrap::Bootstrap(const datasets::Split& split) : Bootstrap(unit_names_of(split)) {}

Bootstrap::Bootstrap(const std::vector<std::string>& unit_names) {
  std::unordered_map<std::string, size_t> units;
  for (const std::string& name : unit_names) {
    // A unit that is new gets the next free index, and a known one keeps its own.
    unit_of_row_.push_back(units.try_emplace(name, units.size()).first->second);
    rows_of_unit_.resize(units.size());
    ++rows_of_unit_[unit_of_row_.back()];
  }
}

Estimate Bootstrap::mean(const std::vector<double>& values) const {
  std::vector<double> sums(units());
  for (size_t row = 0; row < values.size(); ++row) sums[unit_of_row_[row]] += values[row];
  Random random(0, Stream::bootstrap);
  std::vector<double> means;
  while (means.size() < resamples) {
    double sum = 0;
    double rows = 0;
    for (size_t drawn = 0; drawn < units(); ++drawn) {
      const size_t unit = random.bits() % units();
      sum += sums[unit];
      rows += rows_of_unit_[unit];
    }
    means.push_back(sum / rows);
  }
  std::ranges::sort(means);
  // A 95% interval leaves out 2.5% of the resamples at each end.
  constexpr size_t tail = resamples / 40;
  return {std::reduce(values.begin(), values.end()) / static_cast<double>(values.size()), means[tail],
          means[resamples - 1 - tail]};
}

Headline Bootstrap::headline(const Metrics& metrics) const {
  Headline figures;
  for (size_t i = 0; i < figures.size(); ++i) figures[i] = mean(row_values(metrics, i));
  return figures;
}

Headline Bootstrap::difference(const Metrics& own, const Metrics& other) const {
  Headline figures;
  for (size_t i = 0; i < figures.size(); ++i) {
    std::vector<double> gains = row_values(own, i);
    std::ranges::transform(gains, row_values(other, i), gains.begin(), std::minus());
    figures[i] = mean(gains);
  }
  return figures;
}

}  // namespace pathvg::metrics
