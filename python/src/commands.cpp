// The typed commands for Python. Settings come in as a JSON object, and results go out as one.
#include <nanobind/stl/string.h>

#include "observers.h"
#include "pathvg/api/ask.h"
#include "pathvg/api/bench.h"
#include "pathvg/api/check.h"
#include "pathvg/api/compare.h"
#include "pathvg/api/convert.h"
#include "pathvg/api/embed.h"
#include "pathvg/api/evaluate.h"
#include "pathvg/api/export.h"
#include "pathvg/api/fetch.h"
#include "pathvg/api/import.h"
#include "pathvg/api/info.h"
#include "pathvg/api/knowledge.h"
#include "pathvg/api/predict.h"
#include "pathvg/api/report.h"
#include "pathvg/api/review.h"
#include "pathvg/api/score.h"
#include "pathvg/api/search.h"
#include "pathvg/api/settings.h"
#include "pathvg/api/synth.h"
#include "pathvg/api/train.h"
#include "pathvg/api/viewing.h"
#include "pathvg/core/fail.h"
#include "pathvg/metrics/prediction_files.h"
#include "pathvg/search/tables.h"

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
  return training_to_json(api::train_model(in_one_process(api::resolve_train_settings(flags)), observer));
}

Json call_report_train(const Json& flags, Observer& observer) {
  return training_to_json(
      api::train_report_model(in_one_process(settings_from<api::ReportTrainSettings>(flags)), observer));
}

Json call_report_write(const Json& flags, Observer& observer) {
  return api::write_slide_reports(settings_from<api::ReportWriteSettings>(flags), observer).to_json();
}

Json call_evaluate(const Json& flags, Observer& observer) {
  const api::EvalSettings settings = in_one_process(api::resolve_eval_settings(flags));
  const api::EvalResult result = api::evaluate(settings, observer);
  api::write_evaluation(settings, result, observer);
  Json predictions = Json::object();
  for (const metrics::SplitResult& one : result.splits) {
    Json& rows = predictions[one.split->name];
    for (const datasets::Annotation& row : one.split->rows)
      rows.push_back(metrics::prediction_to_json(row, one.predictions[rows.size()]));
  }
  return {{"results", api::evaluation_to_json(settings, result)}, {"predictions", predictions}};
}

Json call_compare(const Json& flags, Observer& observer) {
  using experiments::TableFormat;
  const experiments::Comparison comparison = api::compare_runs(settings_from<api::CompareSettings>(flags), observer);
  return {{"results", comparison.to_json()},
          {"text", format_comparison(comparison, TableFormat::text)},
          {"markdown", format_comparison(comparison, TableFormat::markdown)},
          {"latex", format_comparison(comparison, TableFormat::latex)}};
}

Json call_predict(const Json& flags, Observer& observer) {
  const api::PredictResult result = api::predict_images(api::resolve_predict_settings(flags), observer);
  Json answers = Json::array();
  for (const api::Answer& answer : result.answers) answers.push_back(answer.to_json());
  return {{"answers", answers}, {"failures", result.failures}};
}

Json call_search(const Json& flags, Observer& observer) {
  const api::SearchOutcome outcome = api::search_slides(in_one_process(api::resolve_search_settings(flags)), observer);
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
  return api::embed_slides(in_one_process(settings_from<api::EmbedSettings>(flags)), observer).to_json();
}

Json call_ask(const Json& flags, Observer& observer) {
  return api::ask_slides(settings_from<api::AskSettings>(flags), observer).to_json();
}

Json call_viewing(const Json& flags, Observer& observer) {
  return api::read_viewings(settings_from<api::ViewingSettings>(flags), observer).to_json();
}

Json call_review(const Json& flags, Observer& observer) {
  // The address takes the way of a training's rows, which leads to a callback on the calling thread.
  const auto announce = [&](const std::string& address) { observer.on_metrics({{"address", address}}); };
  Json slides = Json::array();
  for (const auto& [folder, regions, accepted, rejected] :
       api::serve_review(settings_from<api::ReviewSettings>(flags), observer, announce))
    slides.push_back({{"folder", folder}, {"regions", regions}, {"accepted", accepted}, {"rejected", rejected}});
  return slides;
}

Json call_score(const Json& flags, Observer& observer) {
  return api::score(settings_from<api::ScoreSettings>(flags), observer).json;
}

Json call_info(const Json& flags, Observer& observer) {
  return api::describe(settings_from<api::InfoSettings>(flags), observer).json;
}

Json call_export(const Json& flags, Observer& observer) {
  return api::export_files(settings_from<api::ExportSettings>(flags), observer);
}

Json call_bench(const Json& flags, Observer& observer) {
  return api::run_benchmarks(api::resolve_bench_settings(flags), observer).to_json();
}

Json call_check(const Json& flags, Observer& observer) {
  const api::CheckResult result = api::check_data_set(api::resolve_check_settings(flags), observer);
  return {{"results", result.to_json()}, {"faults", result.faults()}};
}

Json call_import(const Json& flags, Observer& observer) {
  const api::ImportResult result = api::import_data_set(settings_from<api::ImportSettings>(flags), observer);
  Json splits = Json::array();
  for (const api::ImportedSplit& split : result.splits)
    splits.push_back({{"file", split.file}, {"rows", split.rows}, {"negative_rows", split.negative_rows}});
  return splits;
}

Json call_knowledge(const Json& flags, Observer& observer) {
  const auto [rows, had, gained] = api::add_knowledge(settings_from<api::KnowledgeSettings>(flags), observer);
  return {{"rows", rows}, {"had_knowledge", had}, {"gained_knowledge", gained}};
}

Json call_fetch_refpath(const Json& flags, Observer& observer) {
  return api::fetch_refpath(settings_from<api::FetchRefpathSettings>(flags), observer);
}

Json call_fetch_weights(const Json& flags, Observer& observer) {
  return api::fetch_weights(api::resolve_fetch_weights_settings(flags), observer);
}

Json call_synth(const Json& flags, Observer& observer) {
  const auto settings = settings_from<api::SynthSettings>(flags);
  std::ignore = api::synthesize(settings, observer);
  return settings.slide.empty() ? settings.output_dir : settings.slide;
}

Json call_jsonl2pth(const Json& flags, Observer& observer) {
  const auto [rows, with_knowledge, matched] = api::convert_split(settings_from<api::ConvertSettings>(flags), observer);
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
      {"train", bound<api::TrainSettings>(call_train)},
      {"eval", bound<api::EvalSettings>(call_evaluate)},
      {"compare", bound<api::CompareSettings>(call_compare)},
      {"predict", bound<api::PredictSettings>(call_predict)},
      {"search", bound<api::SearchSettings>(call_search)},
      {"embed", bound<api::EmbedSettings>(call_embed)},
      {"report train", bound<api::ReportTrainSettings>(call_report_train)},
      {"report write", bound<api::ReportWriteSettings>(call_report_write)},
      {"ask", bound<api::AskSettings>(call_ask)},
      {"viewing", bound<api::ViewingSettings>(call_viewing)},
      {"review", bound<api::ReviewSettings>(call_review)},
      {"score", bound<api::ScoreSettings>(call_score)},
      {"info", bound<api::InfoSettings>(call_info)},
      {"export", bound<api::ExportSettings>(call_export)},
      {"bench", bound<api::BenchSettings>(call_bench)},
      {"check", bound<api::CheckSettings>(call_check)},
      {"import", bound<api::ImportSettings>(call_import)},
      {"knowledge", bound<api::KnowledgeSettings>(call_knowledge)},
      {"fetch refpath", bound<api::FetchRefpathSettings>(call_fetch_refpath)},
      {"fetch weights", bound<api::FetchWeightsSettings>(call_fetch_weights)},
      {"synth", bound<api::SynthSettings>(call_synth)},
      {"jsonl2pth", bound<api::ConvertSettings>(call_jsonl2pth)}};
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
