#include "data/metrics/metrics.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <numeric>

namespace pathvg::metrics {

Metrics::Metrics(const datasets::Split& split, std::span<const ScoredBox> predictions) {
  for (size_t row = 0; row < split.rows.size(); ++row) ious_.push_back(iou(split.rows[row].box, predictions[row].box));
}

double Metrics::accuracy(double threshold) const {
  const auto hits = std::ranges::count_if(ious_, [&](double value) { return value > threshold; });
  return static_cast<double>(hits) / static_cast<double>(ious_.size());
}

double Metrics::mean_iou() const {
  return std::accumulate(ious_.begin(), ious_.end(), 0.0) / static_cast<double>(ious_.size());
}

Json Metrics::to_json() const {
  Json values = {{"count", ious_.size()}};
  for (int percent = 50; percent <= 90; percent += 5)
    values[fmt::format("Acc@0.{}", percent)] = accuracy(percent / 100.0);
  values["Mean_iou"] = mean_iou();
  return values;
}

}  // namespace pathvg::metrics
