
#include "pathvg/core/log.h"
#include "pathvg/data/data_set.h"
#include "pathvg/data/image_files.h"
#include "pathvg/dist/launch.h"
#include "pathvg/eval/metrics.h"
#include "pathvg/eval/prediction_files.h"
#include "pathvg/eval/sharded.h"
#include "pathvg/models/checkpoint.h"
#include "settings.h"

namespace pathvg {
namespace {

constexpr int results_format_version = 1;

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

void report_results(const EvalSettings& settings, const std::vector<Split>& splits,
                    const SplitPredictions& predictions) {
  std::vector<std::pair<std::string, Metrics>> lines;
  Json results = {{"version", results_format_version}};
  const auto add_line = [&](const char* section, const Split& split, const std::vector<ScoredBox>& boxes,
                            const char* suffix) {
    results[section][split.name] = lines.emplace_back(split.name + suffix, Metrics(split, boxes)).second.to_json();
  };
  for (size_t i = 0; i < splits.size(); ++i) add_line("splits", splits[i], predictions[i], "");
  if (settings.text_alone) {
    const Split train = open_logged_split(settings.data, settings.data.train_split);
    for (const Split& split : splits) add_line("text_alone", split, predict_blind(train, split), ", text alone");
  }
  // First, so that a folder that cannot be written does not cost the figures.
  fmt::print("{}", metrics_table(lines));
  if (settings.output_dir.empty()) return;
  const fs::path folder = settings.output_dir;
  const auto file_of = [&](const Split& split) { return folder / fmt::format("predictions_{}.jsonl", split.name); };
  for (const Split& split : splits) refuse_same_file(settings.predictions, file_of(split));
  for (size_t i = 0; i < splits.size(); ++i) write_predictions(file_of(splits[i]), splits[i], predictions[i]);
  write_json(folder / "eval_results.json", results);
  logger().info("results are in {}", folder.string());
}

void evaluate_file(const Json& flags) {
  auto settings = settings_from<EvalSettings>(flags);
  settings.data = gather_data_options(Json::object(), flags);
  std::vector<Split> splits = open_test_splits(settings.data);
  for (Split& split : splits) clip_boxes(split);
  report_results(settings, splits, read_predictions(settings.predictions, splits));
}

void evaluate_model(const Json& flags, const Group& group) {
  auto settings = settings_from<EvalSettings>(flags);
  if (settings.output_dir.empty()) settings.output_dir = fs::path(settings.resume).parent_path() / "eval_results";
  const Runtime runtime = start_rank(settings.runtime, settings.dist, group);
  auto checkpoint = group.is_main() ? std::make_unique<Checkpoint>(settings.resume) : nullptr;
  settings.data = gather_data_options(parse_json(group.from_main([&] { return checkpoint->config().dump(); })), flags);

  std::vector<Split> splits = open_test_splits(settings.data);
  for (Split& split : splits) {
    locate_images(split, settings.data);
    if (group.is_main()) check_images(split, settings.data);
    clip_boxes(split);
  }
  const auto model =
      share_model(checkpoint ? checkpoint->load_for_inference(settings.vocab, settings.imsize, runtime.dtype) : nullptr,
                  group, runtime);
  checkpoint.reset();
  SplitPredictions predictions;
  for (Split& split : splits) {
    match_knowledge(split, model->spec());
    predictions.push_back(predict_split(Inference(*model, runtime), split, settings.batch_size, group));
  }
  if (group.is_main()) report_results(settings, splits, predictions);
}

}  // namespace

void EvalSettings::declare(OptionSet& set) {
  set.begin_group("Evaluation");
  set.add("resume", &resume, "The checkpoint, ours or released");
  set.add("predictions", &predictions, "Instead, a JSONL file of any tool's boxes, as pred_box");
  set.add("config", &config, "A training config, for where the data is; by default the checkpoint's");
  set.add("output_dir", &output_dir, "Folder for the results; by default eval_results/ beside the checkpoint");
  set.add("vocab", &vocab, "A vocab.txt for a released checkpoint; by default bert-base-uncased's");
  set.add("batch_size", &batch_size, "Rows that each rank takes at once").range(1, 65536);
  set.add("imsize", &imsize, "dense: another canvas size than in training").range(0, 4096);
  set.add("text_alone", &text_alone, "Also score each expression's median training box, which needs no image");
  data.declare(set);
  runtime.declare(set);
  dist.declare(set);
}

void run_eval(const Json& flags) {
  const auto settings = settings_from<EvalSettings>(flags);
  if (settings.resume.empty() == settings.predictions.empty())
    refuse("give either --resume CHECKPOINT or --predictions FILE");
  if (settings.resume.empty()) {
    evaluate_file(flags);
  } else {
    run_ranks(settings.dist, [&](const Group& group) { evaluate_model(flags, group); });
  }
}

}  // namespace pathvg
