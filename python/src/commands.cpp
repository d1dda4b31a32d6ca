// The typed commands for Python. Settings come in as a JSON object, and results go out as one.
#include <nanobind/stl/string.h>

#include "apps/search/tables.h"
#include "base/core/fail.h"
#include "commands/ask.h"
#include "commands/bench.h"
#include "commands/check.h"
#include "commands/compare.h"
#include "commands/convert.h"
#include "commands/embed.h"
#include "commands/evaluate.h"
#include "commands/export.h"
#include "commands/fetch.h"
#include "commands/import.h"
#include "commands/info.h"
#include "commands/knowledge.h"
#include "commands/predict.h"
#include "commands/report.h"
#include "commands/review.h"
#include "commands/score.h"
#include "commands/search.h"
#include "commands/settings.h"
#include "commands/synth.h"
#include "commands/train.h"
#include "commands/viewing.h"
#include "data/metrics/prediction_files.h"
#include "observers.h"

namespace pathvg::python {
namespace {

/// Ranks are forked from a process that has started no thread, which cannot be said of a Python interpreter.
template <class Settings>
Settings in_one_process(Settings settings) {
  if (settings.dist.nproc_per_node > 1 || settings.dist.nnodes > 1)
    refuse(
        "a Python call works in one process; run the pathvg program for several, or set nproc_per_node=1 and nnodes=1");
  return settings;
}

Json training_to_json(const train::TrainResult& result) {
  return {{"best_checkpoint", fs::absolute(result.best_checkpoint)},
          {"last_checkpoint", fs::absolute(result.last_checkpoint)},
          {"steps", result.steps},
          {"metrics", result.metrics}};
}

Json call_train(const Json& flags, Observer& observer) {
  return training_to_json(commands::train_model(in_one_process(commands::resolve_train_settings(flags)), observer));
}

Json call_report_train(const Json& flags, Observer& observer) {
  return training_to_json(
      commands::train_report_model(in_one_process(settings_from<commands::ReportTrainSettings>(flags)), observer));
}

Json call_report_write(const Json& flags, Observer& observer) {
  return commands::write_slide_reports(settings_from<commands::ReportWriteSettings>(flags), observer).to_json();
}

Json call_evaluate(const Json& flags, Observer& observer) {
  const commands::EvalSettings settings = in_one_process(commands::resolve_eval_settings(flags));
  const commands::EvalResult result = commands::evaluate(settings, observer);
  commands::write_evaluation(settings, result, observer);
  Json predictions = Json::object();
  for (const metrics::SplitResult& one : result.splits) {
    Json& rows = predictions[one.split->name];
    for (const datasets::Annotation& row : one.split->rows)
      rows.push_back(metrics::prediction_to_json(row, one.predictions[rows.size()]));
  }
  return {{"results", commands::evaluation_to_json(settings, result)}, {"predictions", predictions}};
}

Json call_compare(const Json& flags, Observer& observer) {
  using experiments::TableFormat;
  const experiments::Comparison comparison =
      commands::compare_runs(settings_from<commands::CompareSettings>(flags), observer);
  return {{"results", comparison.to_json()},
          {"text", format_comparison(comparison, TableFormat::text)},
          {"markdown", format_comparison(comparison, TableFormat::markdown)},
          {"latex", format_comparison(comparison, TableFormat::latex)}};
}

Json call_predict(const Json& flags, Observer& observer) {
  const commands::PredictResult result = commands::predict_images(commands::resolve_predict_settings(flags), observer);
  Json answers = Json::array();
  for (const commands::Answer& answer : result.answers) answers.push_back(answer.to_json());
  return {{"answers", answers}, {"failures", result.failures}};
}

Json call_search(const Json& flags, Observer& observer) {
  const commands::SearchOutcome outcome =
      commands::search_slides(in_one_process(commands::resolve_search_settings(flags)), observer);
  const auto as_json = [](const search::Table& table) {
    return Json{{"columns", table.columns}, {"rows", table.rows}};
  };
  Json slides = Json::array();
  for (const search::SlideOutcome& slide : outcome.slides) {
    slides.push_back({{"slide", slide.name},
                      {"file", slide.slide},
                      {"folder", slide.folder},
                      {"status", slide.status},
                      {"cautions", slide.cautions},
                      {"error", slide.error}});
  }
  return {{"regions", as_json(search::regions_table(outcome.slides))},
          {"summary", as_json(search::summary_table(outcome.slides, outcome.texts))},
          {"slides", slides}};
}

Json call_embed(const Json& flags, Observer& observer) {
  return commands::embed_slides(in_one_process(settings_from<commands::EmbedSettings>(flags)), observer).to_json();
}

Json call_ask(const Json& flags, Observer& observer) {
  return commands::ask_slides(settings_from<commands::AskSettings>(flags), observer).to_json();
}

Json call_viewing(const Json& flags, Observer& observer) {
  return commands::read_viewings(settings_from<commands::ViewingSettings>(flags), observer).to_json();
}

Json call_review(const Json& flags, Observer& observer) {
  // The address takes the way of a training's rows, which leads to a callback on the calling thread.
  const auto announce = [&](const std::string& address) { observer.on_metrics({{"address", address}}); };
  Json slides = Json::array();
  for (const auto& [folder, regions, accepted, rejected] :
       commands::serve_review(settings_from<commands::ReviewSettings>(flags), observer, announce))
    slides.push_back({{"folder", folder}, {"regions", regions}, {"accepted", accepted}, {"rejected", rejected}});
  return slides;
}

Json call_score(const Json& flags, Observer& observer) {
  return commands::score(settings_from<commands::ScoreSettings>(flags), observer).json;
}

Json call_info(const Json& flags, Observer& observer) {
  return commands::describe(settings_from<commands::InfoSettings>(flags), observer).json;
}

Json call_export(const Json& flags, Observer& observer) {
  return commands::export_files(settings_from<commands::ExportSettings>(flags), observer);
}

Json call_bench(const Json& flags, Observer& observer) {
  return commands::run_benchmarks(commands::resolve_bench_settings(flags), observer).to_json();
}

Json call_check(const Json& flags, Observer& observer) {
  const commands::CheckResult result = commands::check_data_set(commands::resolve_check_settings(flags), observer);
  return {{"results", result.to_json()}, {"faults", result.faults()}};
}

Json call_import(const Json& flags, Observer& observer) {
  const commands::ImportResult result =
      commands::import_data_set(settings_from<commands::ImportSettings>(flags), observer);
  Json splits = Json::array();
  for (const commands::ImportedSplit& split : result.splits)
    splits.push_back({{"file", split.file}, {"rows", split.rows}, {"negative_rows", split.negative_rows}});
  return splits;
}

Json call_knowledge(const Json& flags, Observer& observer) {
  const auto [rows, had, gained] = commands::add_knowledge(settings_from<commands::KnowledgeSettings>(flags), observer);
  return {{"rows", rows}, {"had_knowledge", had}, {"gained_knowledge", gained}};
}

Json call_fetch_refpath(const Json& flags, Observer& observer) {
  return commands::fetch_refpath(settings_from<commands::FetchRefpathSettings>(flags), observer);
}

Json call_fetch_weights(const Json& flags, Observer& observer) {
  return commands::fetch_weights(commands::resolve_fetch_weights_settings(flags), observer);
}

Json call_synth(const Json& flags, Observer& observer) {
  const auto settings = settings_from<commands::SynthSettings>(flags);
  std::ignore = commands::synthesize(settings, observer);
  return settings.slide.empty() ? settings.output_dir : settings.slide;
}

Json call_jsonl2pth(const Json& flags, Observer& observer) {
  const auto [rows, with_knowledge, matched] =
      commands::convert_split(settings_from<commands::ConvertSettings>(flags), observer);
  return {{"rows", rows}, {"rows_with_knowledge", with_knowledge}, {"rows_matched", matched}};
}

/// Lists each setting's name, kind, default and help, from which Python makes its signatures and docstrings.
Json describe_options(const OptionSet& options) {
  constexpr std::array kinds{"switch", "integer", "number", "text", "path", "numbers", "texts", "text"};
  static_assert(kinds.size() == std::variant_size_v<Option::Field>);
  Json list = Json::array();
  for (const Option& option : options.all()) {
    list.push_back({{"name", option.name()},
                    {"kind", kinds.at(option.field().index())},
                    {"default", option.value()},
                    {"help", option.help()}});
  }
  return list;
}

struct BoundCommand {
  Json options;
  Json (*run)(const Json& flags, Observer& observer);
};

template <class Settings>
BoundCommand bound(Json (*run)(const Json&, Observer&)) {
  Settings defaults;
  return {describe_options(OptionSet(defaults)), run};
}

/// The names are those of the command line.
const std::map<std::string, BoundCommand>& bound_commands() {
  static const std::map<std::string, BoundCommand> commands{
      {"train", bound<commands::TrainSettings>(call_train)},
      {"eval", bound<commands::EvalSettings>(call_evaluate)},
      {"compare", bound<commands::CompareSettings>(call_compare)},
      {"predict", bound<commands::PredictSettings>(call_predict)},
      {"search", bound<commands::SearchSettings>(call_search)},
      {"embed", bound<commands::EmbedSettings>(call_embed)},
      {"report train", bound<commands::ReportTrainSettings>(call_report_train)},
      {"report write", bound<commands::ReportWriteSettings>(call_report_write)},
      {"ask", bound<commands::AskSettings>(call_ask)},
      {"viewing", bound<commands::ViewingSettings>(call_viewing)},
      {"review", bound<commands::ReviewSettings>(call_review)},
      {"score", bound<commands::ScoreSettings>(call_score)},
      {"info", bound<commands::InfoSettings>(call_info)},
      {"export", bound<commands::ExportSettings>(call_export)},
      {"bench", bound<commands::BenchSettings>(call_bench)},
      {"check", bound<commands::CheckSettings>(call_check)},
      {"import", bound<commands::ImportSettings>(call_import)},
      {"knowledge", bound<commands::KnowledgeSettings>(call_knowledge)},
      {"fetch refpath", bound<commands::FetchRefpathSettings>(call_fetch_refpath)},
      {"fetch weights", bound<commands::FetchWeightsSettings>(call_fetch_weights)},
      {"synth", bound<commands::SynthSettings>(call_synth)},
      {"jsonl2pth", bound<commands::ConvertSettings>(call_jsonl2pth)}};
  return commands;
}

std::string run_command(const std::string& name, const std::string& flags, CommandObserver& observer) {
  const ObserverScope observing(observer);
  return bound_commands()
      .at(name)
      .run(parse_json(flags), observer)
      .dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

void bind_commands(nb::module_& module) {
  module.def("run", run_command, nb::call_guard<nb::gil_scoped_release>());
  module.def("options", [](const std::string& name) { return bound_commands().at(name).options.dump(); });
}

}  // namespace pathvg::python
