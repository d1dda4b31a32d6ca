
#include "pathvg/core/log.h"
#include "pathvg/datasets/data_set.h"
#include "pathvg/datasets/image_files.h"
#include "pathvg/datasets/validation_split.h"
#include "pathvg/dist/launch.h"
#include "pathvg/metrics/prediction_files.h"
#include "pathvg/infer/sharded.h"
#include "pathvg/grounding/checkpoint.h"
#include "pathvg/render/evaluation_report.h"
#include "pathvg/compat/released_settings.h"
#include "settings.h"

namespace pathvg {
namespace {

constexpr size_t fewest_units_to_trust = 10;

using SplitPredictions = std::vector<std::vector<ScoredBox>>;

/// The checkpoint's, then the config file's, then the flags'.
DataOptions gather_data_options(Json stored, const Json& flags) {
  Json given = read_training_config(settings_from<EvalSettings>(flags).config);
  given.update(flags);
  override_stored(stored, given);
  DataOptions data;
  assign_known(data, stored);
  return data;
}

std::vector<Split> open_test_splits(const DataOptions& data) {
  std::vector<Split> splits;
  for (const std::string& name : test_split_names(data)) {
    Split split = open_logged_split(data, name);
    if (std::ranges::find(splits, split.name, &Split::name) != splits.end())
      refuse("two of the splits are called {}; evaluate them in turn", split.name);
    splits.push_back(std::move(split));
  }
  if (splits.empty())
    refuse("no split testA, testB or test is in {}; set --data_root or --test_split",
           data.split_root.empty() ? data.data_root : data.split_root);
  return splits;
}

fs::path predictions_file(const fs::path& folder, const Split& split) {
  return folder / fmt::format("predictions_{}.jsonl", split.name);
}

/// The other run's boxes, read before the long work. Refuses to write over any file that is read.
SplitPredictions read_comparison(const EvalSettings& settings, const std::vector<Split>& splits) {
  const bool is_folder = fs::is_directory(settings.compare);
  SplitPredictions other;
  for (const Split& split : splits) {
    const fs::path file = is_folder ? predictions_file(settings.compare, split) : fs::path(settings.compare);
    if (is_folder) other.push_back(read_predictions(file, {&split, 1})[0]);
    if (settings.output_dir.empty()) continue;
    refuse_same_file(file, predictions_file(settings.output_dir, split));
    refuse_same_file(settings.predictions, predictions_file(settings.output_dir, split));
  }
  return is_folder || settings.compare.empty() ? other : read_predictions(settings.compare, splits);
}

/// The report shows it wherever there is a training split; --text_alone insists on it.
void add_text_alone(const EvalSettings& settings, std::vector<SplitResult>& results) {
  if (!settings.text_alone && (settings.output_dir.empty() || !has_split(settings.data, settings.data.train_split)))
    return;
  try {
    const Split train = open_logged_split(settings.data, settings.data.train_split);
    for (SplitResult& result : results) result.add_blind(train);
  } catch (const InputError& error) {
    if (settings.text_alone) throw;
    logger().warn("the report has no score for the text alone: {}", error.what());
  }
}

void report_results(const EvalSettings& settings, const std::vector<Split>& splits, const SplitPredictions& predictions,
                    const SplitPredictions& other) {
  std::vector<SplitResult> results;
  for (size_t i = 0; i < splits.size(); ++i) {
    results.emplace_back(splits[i], predictions[i]);
    if (const size_t units = count_independent(splits[i]); units < fewest_units_to_trust)
      logger().warn("{} has only {} patients, slides or images, so its intervals are too narrow", splits[i].name,
                    units);
    if (!other.empty()) results.back().compare_with(other[i]);
  }
  add_text_alone(settings, results);
  // First, so that a folder that cannot be written does not cost the figures.
  fmt::print("{}", results_table(results, settings.text_alone));
  if (settings.output_dir.empty()) return;
  const fs::path folder = settings.output_dir;
  for (size_t i = 0; i < splits.size(); ++i)
    write_predictions(predictions_file(folder, splits[i]), splits[i], predictions[i]);
  write_json(folder / "eval_results.json", results_to_json(results, settings.text_alone));
  // A run's folder has the training's report.
  const char* report = fs::exists(folder / "metrics.jsonl") ? "eval_report.html" : "report.html";
  write_evaluation_report(
      folder / report,
      settings.resume + settings.predictions + (other.empty() ? "" : "; the other run is " + settings.compare),
      results);
  logger().info("results and {} are in {}", report, folder.string());
}

void evaluate_file(const Json& flags) {
  auto settings = settings_from<EvalSettings>(flags);
  settings.data = gather_data_options(Json::object(), flags);
  std::vector<Split> splits = open_test_splits(settings.data);
  for (Split& split : splits) {
    clip_boxes(split);
    try {
      if (!settings.output_dir.empty()) locate_images(split, settings.data);
    } catch (const InputError& error) {
      logger().warn("the report may show the wrong pictures: {}", error.what());
    }
  }
  report_results(settings, splits, read_predictions(settings.predictions, splits), read_comparison(settings, splits));
}

/// A released checkpoint may not say how it reads text; its config or its data set then does.
LoadOptions load_options(const EvalSettings& settings, const Json& flags, const Checkpoint& checkpoint) {
  LoadOptions options = settings.load;
  if (!checkpoint.is_released()) return options;
  if (is_transcp_set(settings.data.dataset)) options.knowledge_segments = 0;
  if (is_python_config(settings.config)) assign_known(options, read_training_config(settings.config));
  assign_known(options, flags);
  return options;
}

void evaluate_model(const Json& flags, const Group& group) {
  auto settings = settings_from<EvalSettings>(flags);
  if (settings.output_dir.empty()) settings.output_dir = fs::path(settings.resume).parent_path() / "eval_results";
  const Runtime runtime = start_rank(settings.runtime, group);
  auto checkpoint = group.is_main() ? std::make_unique<Checkpoint>(settings.resume) : nullptr;
  settings.data = gather_data_options(parse_json(group.from_main([&] { return checkpoint->config().dump(); })), flags);

  std::vector<Split> splits = open_test_splits(settings.data);
  for (Split& split : splits) {
    locate_images(split, settings.data);
    if (group.is_main()) check_images(split, settings.data);
    clip_boxes(split);
  }
  const SplitPredictions other = read_comparison(settings, splits);
  const auto model = share_model(
      checkpoint ? checkpoint->load_for_inference(load_options(settings, flags, *checkpoint), runtime.dtype) : nullptr,
      group, runtime);
  checkpoint.reset();
  SplitPredictions predictions;
  for (Split& split : splits) {
    match_knowledge(split, model->spec());
    predictions.push_back(
        predict_split(Inference(*model, runtime), split, runtime.batch_size(settings.batch_size, 8), group));
  }
  if (group.is_main()) report_results(settings, splits, predictions, other);
}

}  // namespace

void EvalSettings::declare(OptionSet& set) {
  set.begin_group("Evaluation");
  set.add("resume", &resume, "The checkpoint, ours or released");
  set.add("predictions", &predictions, "Instead, a JSONL file of any tool's boxes, as pred_box");
  set.add("config", &config, "A training config, for where the data is; by default the checkpoint's");
  set.add("output_dir", &output_dir, "Folder for the results; by default eval_results/ beside the checkpoint");
  set.add("compare", &compare, "Another run's predictions, or its results folder, for the paired difference");
  set.add("batch_size", &batch_size, "Rows that each rank takes at once; 0 is 8 on a CPU and 32 on a GPU")
      .range(0, 65536);
  set.add("text_alone", &text_alone, "Also score each expression's median training box, which needs no image");
  load.declare(set);
  data.declare(set);
  runtime.declare(set);
  dist.declare(set);
}

void run_eval(const Json& flags) {
  const Json ours = from_released_eval_flags(flags);
  const auto settings = settings_from<EvalSettings>(ours);
  if (settings.resume.empty() == settings.predictions.empty())
    refuse("give either --resume CHECKPOINT or --predictions FILE");
  if (settings.resume.empty()) {
    evaluate_file(ours);
  } else {
    run_ranks(settings.dist, [&](const Group& group) { evaluate_model(ours, group); });
  }
}

}  // namespace pathvg
