#include "data/metrics/matching.h"

#include <algorithm>
#include <optional>

#include "base/geometry/box_index.h"

namespace pathvg::metrics {
namespace {

double ratio(size_t part, size_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

std::vector<Match> match_boxes(std::span<const ScoredBox> found, std::span<const Box> truth, double least_iou) {
  BoxIndex index;
  for (size_t target = 0; target < truth.size(); ++target) index.insert(truth[target], target);

  std::vector<bool> is_taken(truth.size());
  std::vector<Match> matches;
  for (const auto& [box, score] : found) {
    std::optional<size_t> best;
    double best_iou = least_iou;
    for (const size_t target : index.near(box)) {
      if (const double overlap = iou(box, truth[target]); !is_taken[target] && overlap >= best_iou) {
        best = target;
        best_iou = overlap;
      }
    }
    if (best) is_taken[*best] = true;
    matches.push_back({score, best.has_value()});
  }
  return matches;
}

double Counts::precision() const { return ratio(hits, found); }
double Counts::recall() const { return ratio(hits, targets); }
double Counts::f1() const { return ratio(2 * hits, found + targets); }

Ranking::Ranking(std::vector<Match> matches, size_t targets) : matches_(std::move(matches)), targets_(targets) {
  std::ranges::stable_sort(matches_, std::greater(), &Match::score);
}

Counts Ranking::at(double threshold) const {
  Counts counts{.targets = targets_};
  for (const auto& [score, is_hit] : matches_) {
    if (score < threshold) break;
    ++counts.found;
    if (is_hit) ++counts.hits;
  }
  return counts;
}

double Ranking::average_precision() const {
  std::vector<double> recalls;
  std::vector<double> precisions;
  Counts counts{.targets = targets_};
  for (const Match& match : matches_) {
    ++counts.found;
    if (!match.is_hit) continue;
    ++counts.hits;
    recalls.push_back(counts.recall());
    precisions.push_back(counts.precision());
  }
  // The interpolated precision is the highest at that recall or beyond.
  for (size_t i = precisions.size(); i > 1; --i) precisions[i - 2] = std::max(precisions[i - 2], precisions[i - 1]);
  double sum = 0;
  for (int percent = 0; percent <= 100; ++percent) {
    const auto reached = std::ranges::lower_bound(recalls, percent * 0.01);
    if (reached != recalls.end()) sum += precisions[reached - recalls.begin()];
  }
  return sum / 101;
}

double Ranking::best_threshold() const {
  constexpr double near_best = 0.97;
  std::vector<double> f1;  // For the thresholds 0.05, 0.06 and so on, up to 0.95.
  constexpr int lowest_percent = 5;
  for (int percent = lowest_percent; percent <= 95; ++percent) f1.push_back(at(percent / 100.0).f1());
  const auto best = std::ranges::max_element(f1);
  const auto falls_short = [&](double value) { return value < near_best * *best; };
  const auto end = std::find_if(best, f1.end(), falls_short);
  const auto begin = std::find_if(std::make_reverse_iterator(best), f1.rend(), falls_short).base();
  const auto middle = begin + (end - begin - 1) / 2;
  return static_cast<double>(lowest_percent + (middle - f1.begin())) / 100;
}

}  // namespace pathvg::metrics
