#include "pathvg/eval/metrics.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <numeric>

namespace pathvg {

Metrics::Metrics(const Split& split, std::span<const ScoredBox> predictions) {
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

std::string metrics_table(const std::vector<std::pair<std::string, Metrics>>& lines) {
  size_t width = 5;
  for (const auto& [name, metrics] : lines) width = std::max(width, name.size());
  std::string table =
      fmt::format("{:{}}  {:>7}  {:>8}  {:>8}  {:>8}\n", "split", width, "rows", "Acc@0.50", "Acc@0.70", "mean IoU");
  for (const auto& [name, metrics] : lines) {
    table += fmt::format("{:{}}  {:7}  {:8.2f}  {:8.2f}  {:8.2f}\n", name, width, metrics.ious().size(),
                         100 * metrics.accuracy(0.5), 100 * metrics.accuracy(0.7), 100 * metrics.mean_iou());
  }
  return table;
}

}  // namespace pathvg
