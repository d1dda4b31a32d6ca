#include <unordered_map>

#include "base/core/strings.h"
#include "data/metrics/metrics.h"

namespace pathvg::metrics {
namespace {

Box median_box(std::vector<Box> boxes) {
  Box median;
  for (const auto side : {&Box::x1, &Box::y1, &Box::x2, &Box::y2}) {
    std::ranges::sort(boxes, {}, side);
    median.*side = (boxes[(boxes.size() - 1) / 2].*side + boxes[boxes.size() / 2].*side) / 2;
  }
  return median;
}

Box stretched(const Box& box, double x, double y) { return {box.x1 * x, box.y1 * y, box.x2 * x, box.y2 * y}; }

std::string wording_of(const datasets::Annotation& row) { return ascii_lower(trim(row.expressions[0])); }

}  // namespace

std::vector<ScoredBox> predict_from_text_alone(const datasets::Split& train, const datasets::Split& test) {
  const auto has_size = [](const datasets::Annotation& row) { return row.size != Size{}; };
  const bool relative = test.knows_sizes() && 2 * std::ranges::count_if(train.rows, has_size) > std::ssize(train.rows);
  std::vector<Box> all;
  std::unordered_map<std::string, std::vector<Box>> by_wording;
  for (const datasets::Annotation& row : train.rows) {
    if (!row.has_box() || (relative && !has_size(row))) continue;
    all.push_back(relative ? stretched(row.box, 1.0 / row.size.width, 1.0 / row.size.height) : row.box);
    by_wording[wording_of(row)].push_back(all.back());
  }
  for (auto& [wording, boxes] : by_wording) boxes = {median_box(boxes)};
  const Box fallback = all.empty() ? Box{} : median_box(all);

  std::vector<ScoredBox> predictions;
  for (const datasets::Annotation& row : test.rows) {
    const auto found = by_wording.find(wording_of(row));
    const Box& box = found == by_wording.end() ? fallback : found->second[0];
    predictions.push_back({relative ? stretched(box, row.size.width, row.size.height) : box});
  }
  return predictions;
}

}  // namespace pathvg::metrics
