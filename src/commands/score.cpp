#include "apps/ask/answer_scores.h"
#include "apps/reports/file_scores.h"
#include "base/output/output_folder.h"
#include "base/output/table.h"
#include "commands/settings.h"
#include "data/metrics/diagnoses.h"
#include "data/metrics/score_report.h"
#include "data/metrics/search_scores.h"
#include "data/metrics/searched_objects.h"

namespace pathvg::commands {
namespace {

struct ScoreSettings : metrics::SearchAndTruth, reports::ReportsAndTruth {
  fs::path output_dir;
  fs::path questions;
  fs::path diagnoses;
  std::string truth_column = "gt";

  bool json = false;

  void declare(OptionSet& set);
};

Json score_questions(const Call& call, const ScoreSettings& settings) {
  const bool holds_answers = fs::is_directory(settings.questions);
  require(holds_answers || !settings.predictions.empty(), "predictions");
  std::vector<ask::Question> questions;
  if (holds_answers) {
    for (const ask::GivenAnswer& result : ask::read_answers(settings.questions)) questions.push_back(result.question);
  } else {
    questions = ask::read_questions(settings.questions);
  }
  const Json scores = ask::score_answers(
      questions, ask::read_answers(settings.predictions.empty() ? settings.questions : settings.predictions));
  return call.show(settings.json, scores, ask::answer_scores_to_text(scores));
}

Json score_reports(const Call& call, const ScoreSettings& settings) {
  require(!settings.predictions.empty(), "predictions");
  if (!settings.embeddings.empty() && !settings.endpoint.empty())
    refuse("give only one of --embeddings and --endpoint");
  if (!settings.endpoint.empty()) require(!settings.llm.empty(), "llm");
  const reports::ReportScores scores = reports::score_report_files(settings);
  return call.show(settings.json, scores.to_json(), scores.to_text());
}

Json score_objects(const Call& call, const ScoreSettings& settings) {
  constexpr int object_scores_version = 1;
  warn_of_unused(settings, "box_size iou", "on a search of objects");
  const metrics::ScoredObjects scored = metrics::score_searched_objects(settings);
  if (!settings.output_dir.empty()) {
    OutputFolder output(settings.output_dir, {"score", R"(score\.html)"});
    metrics::write_object_report(output.staging() / "score.html",
                                 fmt::format("{} against {}", settings.regions.string(), settings.truth.string()),
                                 {&scored, 1});
    output.commit();
  }
  Json json = {{"version", object_scores_version}, {"slides", scored.images.size()}};
  json.update(scored.scores.to_json());
  return call.show(
      settings.json, json,
      text_table(scored.scores.summary_cells(scored.name)) + "\n" + text_table(scored.scores.text_cells()));
}

Json score_regions(const Call& call, const ScoreSettings& settings) {
  require(!settings.truth.empty(), "truth");
  if (metrics::is_search_of_objects(settings.regions)) return score_objects(call, settings);
  const metrics::RegionScores scores = metrics::score_search(settings);
  if (!settings.output_dir.empty()) {
    OutputFolder output(settings.output_dir, {"score", R"(score\.html)"});
    metrics::write_score_report(output.staging() / "score.html",
                                fmt::format("{} against {}", settings.regions.string(), settings.truth.string()),
                                scores);
    output.commit();
  }
  return call.show(settings.json, scores.to_json(), text_table(scores.cells()));
}

void ScoreSettings::declare(OptionSet& set) {
  set.begin_group("Regions of a search");
  set.add("regions", &regions, "A search's regions.json, or its output folder, which may be a cohort's");
  set.add("truth", &truth,
          "A GeoJSON, ASAP or ImageScope file with every target outlined, or a folder of them named after the slides; "
          "for objects, also a folder of masks, a split or a table of points");
  set.add("phrases", &phrases, "The table that gave each class its phrase in import");
  set.add("box_size", &box_size, "Take each annotated point as a square of this many level-0 pixels").range(0, 1e5);
  set.add("iou", &iou, "The least IoU at which a region counts as finding a target").range(0.05, 1);
  set.add("output_dir", &output_dir, "A folder for score.html, which draws the FROC curves");

  set.begin_group("Reports");
  set.add("reports", &reports, "The true reports: a JSON array of id and report, or a CSV table of slide and label");
  set.add("predictions", &predictions,
          "The file to score, such as reports.json or answers.json, or a folder of PathAgent's results");
  set.add("label_column", &label_column, "The column of the true labels, if it is not called label or report");
  set.add("keywords", &keywords, "A JSON object that gives each report's text its list of keywords, for REG's KEY");
  set.add("embeddings", &embeddings, "A JSON object that gives each report's text its embedding, for REG's EMB");
  set.add("endpoint", &endpoint,
          "In place of --embeddings: an OpenAI-compatible server, which is sent the reports; its key is read from "
          "PATHVG_API_KEY");
  set.add("llm", &llm, "The name of the embedding model on that server");

  set.begin_group("Answers and diagnoses");
  set.add("questions", &questions,
          "Questions with their true answers, as for ask, or a folder of PathAgent's results, which needs no "
          "--predictions");
  set.add("diagnoses", &diagnoses,
          "A CSV table with a row for each case, and columns that say positive, negative or nothing");
  set.add("truth_column", &truth_column, "The column of that table with the true diagnoses");

  set.begin_group("Output");
  set.add("json", &json, "Print a JSON object in place of the tables");
}

Json run_score(const Call& call) {
  const auto settings = settings_from<ScoreSettings>(call.flags);
  const std::array given{settings.regions, settings.reports, settings.questions, settings.diagnoses};
  require(std::ranges::count(given, fs::path()) < std::ssize(given), "regions, --reports, --questions or --diagnoses");
  if (std::ranges::count(given, fs::path()) < std::ssize(given) - 1)
    refuse("give only one of --regions, --reports, --questions and --diagnoses");
  if (settings.regions.empty()) warn_of_unused(settings, "truth phrases output_dir box_size iou", "without --regions");
  if (settings.reports.empty())
    warn_of_unused(settings, "label_column keywords embeddings endpoint llm", "without --reports");
  if (settings.diagnoses.empty()) warn_of_unused(settings, "truth_column", "without --diagnoses");
  if (settings.reports.empty() && settings.questions.empty())
    warn_of_unused(settings, "predictions", "without --reports or --questions");
  if (!settings.questions.empty()) return score_questions(call, settings);
  if (!settings.diagnoses.empty()) {
    const Json scores =
        metrics::score_diagnoses(metrics::DiagnosisTable::read(settings.diagnoses, settings.truth_column));
    return call.show(settings.json, scores, metrics::diagnoses_to_text(scores));
  }
  return settings.reports.empty() ? score_regions(call, settings) : score_reports(call, settings);
}

}  // namespace

Command score_command() {
  return {"score",
          "Score a search's regions, or reports, answers or diagnoses, against the truth",
          "--regions found --truth case.geojson",
          "regions truth phrases iou output_dir reports predictions questions diagnoses json",
          declared<ScoreSettings>(),
          run_score};
}

}  // namespace pathvg::commands
