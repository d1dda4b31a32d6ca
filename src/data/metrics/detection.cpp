#include "data/metrics/detection.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>

namespace pathvg::metrics {
namespace {

/// With fewer held-out targets than this, a text's own threshold would be mostly chance.
constexpr size_t fewest_targets_for_threshold = 10;
constexpr size_t most_classes_measured = 20;

using QuestionList = std::vector<const datasets::Question*>;

std::vector<QuestionList> questions_by_text(const datasets::Questions& questions) {
  std::vector<QuestionList> lists(questions.texts.size());
  for (const datasets::Question& question : questions.all) lists[question.text].push_back(&question);
  return lists;
}

/// The model's boxes, without those in places that nobody has labelled.
std::vector<ScoredBox> answer_to(const datasets::Question& question, const Answers& answers) {
  std::vector<ScoredBox> boxes = answers[question.asked];
  std::erase_if(boxes, [&](const ScoredBox& found) { return !question.can_judge(found.box); });
  return boxes;
}

Ranking rank_answers(const QuestionList& questions, const Answers& answers, double least_iou) {
  std::vector<Match> matches;
  size_t targets = 0;
  for (const datasets::Question* question : questions) {
    std::ranges::copy(match_boxes(answer_to(*question, answers), question->truth, least_iou),
                      std::back_inserter(matches));
    targets += question->truth.size();
  }
  return {std::move(matches), targets};
}

TextScores score_text(const std::string& text, const QuestionList& questions, const Answers& answers,
                      double threshold) {
  const Ranking ranking = rank_answers(questions, answers, 0.5);
  TextScores scores{.text = text, .images = questions.size(), .threshold = threshold, .counts = ranking.at(threshold)};
  for (const datasets::Question* question : questions) {
    const auto found = std::ranges::count_if(answer_to(*question, answers),
                                             [&](const ScoredBox& box) { return box.score >= threshold; });
    scores.count_error +=
        static_cast<double>(std::abs(found - std::ssize(question->truth))) / static_cast<double>(questions.size());
  }
  if (ranking.targets() == 0) return scores;
  scores.ap50 = ranking.average_precision();
  double sum = 0;
  for (int percent = 50; percent <= 95; percent += 5)
    sum += rank_answers(questions, answers, percent / 100.0).average_precision();
  scores.ap50_95 = sum / 10;
  return scores;
}

std::optional<text::Threshold> fit_threshold(const Ranking& ranking) {
  const double value = ranking.best_threshold();
  const Counts counts = ranking.at(value);
  if (counts.hits == 0) return std::nullopt;
  return text::Threshold{value, counts.precision(), counts.recall(), counts.targets};
}

}  // namespace

DetectionScores::DetectionScores(const datasets::Questions& questions, const Answers& answers,
                                 const std::function<double(const std::string&)>& threshold_for) {
  for (const QuestionList& list : questions_by_text(questions)) {
    const std::string& text = questions.texts[by_text.size()];
    by_text.push_back(score_text(text, list, answers, threshold_for(text)));
  }
  const auto scored = std::ranges::count_if(by_text, [](const TextScores& one) { return one.ap50.has_value(); });
  for (const TextScores& one : by_text) {
    ap50 += one.ap50.value_or(0) / std::max(1.0, static_cast<double>(scored));
    ap50_95 += one.ap50_95.value_or(0) / std::max(1.0, static_cast<double>(scored));
  }
}

Json DetectionScores::to_json() const {
  // Adding a key to an ordered object searches all the others, so the texts, which are distinct, are listed first.
  std::vector<std::pair<std::string, Json>> texts;
  for (const TextScores& one : by_text) {
    texts.emplace_back(one.text, Json{{"images", one.images},
                                      {"targets", one.counts.targets},
                                      {"AP50", number_or_null(one.ap50)},
                                      {"AP50:95", number_or_null(one.ap50_95)},
                                      {"threshold", one.threshold},
                                      {"found", one.counts.found},
                                      {"precision", one.counts.precision()},
                                      {"recall", one.counts.recall()},
                                      {"F1", one.counts.f1()},
                                      {"count_error", one.count_error}});
  }
  return {{"AP50", ap50}, {"AP50:95", ap50_95}, {"by_text", Json::object_t(texts.begin(), texts.end())}};
}

Cells DetectionScores::cells() const {
  const auto percent = [](std::optional<double> value) { return value ? fmt::format("{:.1f}", 100 * *value) : ""; };
  Cells rows{{"text", "AP50", "AP50:95", "threshold", "targets", "found", "precision", "recall", "count error"}};
  for (const TextScores& one : by_text) {
    rows.push_back({one.text, percent(one.ap50), percent(one.ap50_95), fmt::format("{:.2f}", one.threshold),
                    std::to_string(one.counts.targets), std::to_string(one.counts.found),
                    percent(one.counts.precision()), percent(one.counts.recall()),
                    fmt::format("{:.2f}", one.count_error)});
  }
  rows.push_back({"mean", percent(ap50), percent(ap50_95)});
  return rows;
}

text::Thresholds fit_thresholds(const datasets::Questions& questions, const Answers& answers) {
  text::Thresholds thresholds;
  QuestionList all;
  for (size_t text = 0; const QuestionList& list : questions_by_text(questions)) {
    const Ranking ranking = rank_answers(list, answers, 0.5);
    if (ranking.targets() >= fewest_targets_for_threshold) {
      if (const auto fitted = fit_threshold(ranking)) thresholds.by_text[questions.texts[text]] = *fitted;
    }
    all.insert(all.end(), list.begin(), list.end());
    ++text;
  }
  thresholds.shared = fit_threshold(rank_answers(all, answers, 0.5));
  if (!thresholds.shared || questions.texts.size() > most_classes_measured) return thresholds;
  // A rare class takes the shared threshold, but the precision and the recall that go with its count must be its own.
  for (size_t text = 0; const QuestionList& list : questions_by_text(questions)) {
    const Counts counts = rank_answers(list, answers, 0.5).at(thresholds.shared->value);
    const std::string& spelling = questions.texts[text++];
    if (counts.targets > 0)
      thresholds.by_text.try_emplace(
          spelling, text::Threshold{thresholds.shared->value, counts.precision(), counts.recall(), counts.targets});
  }
  return thresholds;
}

std::vector<ScoredBox> best_boxes(const datasets::Split& split, const datasets::Questions& questions,
                                  const Answers& answers) {
  std::vector<ScoredBox> boxes;
  for (size_t row = 0; row < split.rows.size(); ++row) {
    if (split.rows[row].has_box()) boxes.push_back(answers[questions.asked_of_row[row]][0]);
  }
  return boxes;
}

}  // namespace pathvg::metrics
