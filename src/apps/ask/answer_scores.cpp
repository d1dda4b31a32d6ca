#include "apps/ask/answer_scores.h"

#include <nlohmann/json.hpp>

#include <map>

#include "apps/reports/report.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "base/output/table.h"
#include "base/text/unicode.h"
#include "data/metrics/intervals.h"
#include "data/metrics/text_scores.h"

namespace pathvg::ask {
namespace {

constexpr int answer_scores_version = 1;

/// Twice the characters that two texts share, in any order, over the sum of their lengths.
double shared_characters(const std::string& one, const std::string& other) {
  std::u32string own = text::code_points(one);
  std::u32string others = text::code_points(other);
  std::ranges::sort(own);
  std::ranges::sort(others);
  std::u32string shared;
  std::ranges::set_intersection(own, others, std::back_inserter(shared));
  return one.empty() && other.empty()
             ? 1
             : 2.0 * static_cast<double>(shared.size()) / static_cast<double>(own.size() + others.size());
}

/// Each question's answer. A question that is asked twice of a slide takes the answers in their order.
std::vector<std::string> match_answers(std::span<const Question> questions, std::span<const GivenAnswer> answers) {
  std::multimap<std::string, const GivenAnswer*> unused;
  for (const GivenAnswer& answer : answers) unused.emplace(reports::slot_key(answer.question.text), &answer);
  std::vector<std::string> texts(questions.size());
  std::vector<bool> is_matched(questions.size());
  // Equal ids go first, so that the question for "case" does not take the answer for "case-2".
  for (const bool must_be_equal : {true, false}) {
    for (size_t index = 0; index < questions.size(); ++index) {
      const Question& question = questions[index];
      const auto [first, end] = unused.equal_range(reports::slot_key(question.text));
      const auto found = std::find_if(first, is_matched[index] ? first : end, [&](const auto& entry) {
        return must_be_equal ? entry.second->question.id == question.id
                             : is_slide_of(question.id, entry.second->question.id);
      });
      if (is_matched[index] || found == end) continue;
      texts[index] = found->second->text;
      is_matched[index] = true;
      unused.erase(found);
    }
  }
  if (const auto missing = std::count(is_matched.begin(), is_matched.end(), false); missing > 0)
    log_warning("{} of the {} questions are not among the predictions, and count as unanswered", missing,
                questions.size());
  return texts;
}

/// Values of one score for some of the questions, with the slides that they are about.
struct ScoreValues {
  std::vector<double> values;
  std::vector<std::string> slides;

  void add(const Question& question, double value) {
    values.push_back(value);
    slides.push_back(question.id);
  }
};

}  // namespace

bool is_right_by_pathagent(const std::string& answer, const Question& question) {
  const double of_truth = shared_characters(answer, question.truth);
  return std::ranges::none_of(question.choices,
                              [&](const std::string& choice) { return shared_characters(answer, choice) > of_truth; });
}

Json score_answers(std::span<const Question> questions, std::span<const GivenAnswer> answers) {
  const std::vector<std::string> texts = match_answers(questions, answers);
  std::map<std::string, ScoreValues> scores;
  metrics::CorpusBleu bleu;
  for (size_t index = 0; const Question& question : questions) {
    const std::string& text = texts[index++];
    if (question.truth.empty()) continue;
    scores["coverage"].add(question, text.empty() ? 0 : 1);
    if (!question.choices.empty()) {
      const std::string choice = choice_named_by(text, question.choices).value_or(text);
      const std::string truth = choice_named_by(question.truth, question.choices).value_or(question.truth);
      scores["accuracy"].add(question, !text.empty() && reports::slot_key(choice) == reports::slot_key(truth) ? 1 : 0);
      scores["accuracy_pathagent"].add(question, is_right_by_pathagent(text, question) ? 1 : 0);
    }
    if (text.empty()) continue;
    // The COCO package divides texts at any white space for BLEU, but only at single spaces for ROUGE-L.
    bleu.add(words_of(question.truth), words_of(text));
    scores["ROUGE-L"].add(question, metrics::coco_rouge(split(question.truth, ' '), split(text, ' ')));
  }
  if (scores.empty()) refuse("no question has an Answer to score against");
  Json json = {{"version", answer_scores_version},
               {"count", scores["coverage"].values.size()},
               {"multiple_choice", scores["accuracy"].values.size()},
               {"answered", scores["ROUGE-L"].values.size()}};
  Json intervals = Json::object();
  for (const char* name : {"accuracy", "accuracy_pathagent", "coverage", "ROUGE-L"}) {
    json[name] = nullptr;
    if (scores[name].values.empty()) continue;
    const auto [value, low, high] = metrics::Bootstrap(scores[name].slides).mean(scores[name].values);
    json[name] = value;
    intervals[name] = {low, high};
  }
  for (int order = 1; const double score : bleu.scores())
    json[fmt::format("BLEU-{}", order++)] = json["answered"] == 0 ? Json() : Json(score);
  json["intervals"] = intervals;
  return json;
}

std::string answer_scores_to_text(const Json& scores) {
  Cells cells{{"score", "questions", "percent", "95% interval"}};
  for (const auto& [key, label, count] : {std::tuple{"accuracy", "strict accuracy", "multiple_choice"},
                                          {"accuracy_pathagent", "by PathAgent's rule", "multiple_choice"},
                                          {"coverage", "coverage", "count"},
                                          {"ROUGE-L", "ROUGE-L", "answered"},
                                          {"BLEU-1", "BLEU-1", "answered"},
                                          {"BLEU-2", "BLEU-2", "answered"},
                                          {"BLEU-3", "BLEU-3", "answered"},
                                          {"BLEU-4", "BLEU-4", "answered"}}) {
    if (scores[key].is_null()) continue;
    cells.push_back({label, scores[count].dump(), fmt::format("{:.2f}", 100 * scores[key].get<double>())});
    if (const Json ends = scores["intervals"].value(key, Json()); !ends.is_null())
      cells.back().push_back(fmt::format("{:.1f} to {:.1f}", 100 * ends[0].get<double>(), 100 * ends[1].get<double>()));
  }
  return text_table(cells) +
         (scores["multiple_choice"] == 0
              ? ""
              : "PathAgent's rule counts an empty answer as right. Use it only to compare with papers.\n");
}

}  // namespace pathvg::ask
