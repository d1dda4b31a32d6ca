#include "apps/experiments/evaluation.h"
#include "apps/experiments/object_evaluation.h"
#include "commands/settings.h"
#include "commands/train.h"
#include "data/metrics/prediction_files.h"
#include "data/splits/data_set.h"
#include "data/splits/folds.h"
#include "grounding/compat/released_file.h"
#include "grounding/compat/released_settings.h"
#include "grounding/outlining/network.h"
#include "ml/nn/checkpoint_file.h"

namespace pathvg::commands {
namespace {

using experiments::EvalSettings;

/// The data is where the checkpoint's run found it, unless the config or a flag says otherwise. Every rank of the group
/// calls this, and only the main one reads the checkpoint.
EvalSettings settings_for_checkpoint(const EvalSettings& given, const Json& config, const Json& flags,
                                     const dist::Group& group) {
  const Json facts = parse_json(group.from_main([&] {
    const grounding::Checkpoint checkpoint = compat::open_checkpoint(given.checkpoint);
    return json_line({{"config", checkpoint.config()}, {"is_released", checkpoint.is_imported()}});
  }));
  datasets::DataOptions trained_on = data_of_run(facts["config"]);
  const bool is_released = facts["is_released"];
  Json from_config = settings_of<datasets::DataOptions>(config);
  // A released checkpoint may not say how it reads text. Its .py config or its data set's name then does.
  if (is_released && compat::is_python_config(given.config))
    from_config.update(settings_of<grounding::LoadOptions>(config));
  Layered<EvalSettings> layers(OptionSet(trained_on).values(), from_config, flags);
  auto& [settings, options] = layers;
  drop_stale_paths(settings.data, options);
  if (is_released && datasets::is_transcp_set(settings.data.dataset) &&
      options.source_of(&settings.load.knowledge_segments) == Source::built_in)
    settings.load.knowledge_segments = 0;
  // Cross-validation leaves the test splits alone, unless the command names them.
  if (trained_on.folds > 0 && options.source_of(&settings.data.test_split) != Source::flag)
    settings.data.test_split.clear();

  settings.data.folded_rows = trained_on.folded_rows;
  if (facts["config"].contains("data_root")) settings.trained_on = trained_on;
  if (settings.trained_on && datasets::has_seen_fold(trained_on, settings.data)) {
    refuse("the run {}, so it has learnt from the rows of fold {} of {}",
           trained_on.folds == 0 ? "had no --folds"
                                 : fmt::format("left out fold {} of {}", trained_on.fold, trained_on.folds),
           settings.data.fold, settings.data.folds);
  }
  const fs::path beside = nn::checkpoint_file(given.checkpoint).parent_path();
  if (settings.output_dir.empty())
    settings.output_dir = (beside == nn::bundled_models() ? "" : beside) / "eval_results";
  return settings;
}

Json evaluate_and_write(const Call& call, const EvalSettings& settings, const dist::Group& group) {
  const experiments::EvalResult result = experiments::evaluate(settings, group);
  if (!group.is_main()) return {};
  // The table comes first, so that a folder that cannot be written does not cost the figures.
  call.print("{}", metrics::results_table(result.splits, settings.text_alone));
  experiments::write_evaluation(settings, result);
  Json predictions = Json::object();
  for (const metrics::SplitResult& one : result.splits) {
    Json& rows = predictions[one.split->name];
    for (const datasets::Annotation& row : one.split->rows)
      rows.push_back(metrics::prediction_to_json(row, one.predictions[rows.size()]));
  }
  return {{"results", experiments::evaluation_to_json(settings, result)}, {"predictions", predictions}};
}

Json evaluate_objects_and_write(const Call& call, const EvalSettings& settings, const dist::Group& group) {
  warn_of_unused(settings, "vocab imsize max_query_len knowledge_segments batch_size", "on an objects model");
  const experiments::ObjectEvaluation evaluation = experiments::evaluate_objects(settings, group);
  if (!group.is_main()) return {};
  call.print("{}", evaluation.tables);
  evaluation.write();
  return {{"results", evaluation.results}, {"predictions", Json::object()}};
}

Json run_eval(const Call& call) {
  const Json flags = call.is_program ? compat::from_released_eval_flags(call.flags) : call.flags;
  const Json config = read_training_config(flags);
  const EvalSettings settings = Layered<EvalSettings>({}, settings_of<datasets::DataOptions>(config), flags).settings;
  if (settings.checkpoint.empty() == settings.predictions.empty()) refuse("give either --checkpoint or --predictions");
  if (settings.checkpoint.empty())
    warn_of_unused(settings, "vocab imsize max_query_len knowledge_segments batch_size precision nproc_per_node",
                   "with --predictions");
  if (settings.checkpoint.empty()) return evaluate_and_write(call, settings, {});
  return call.on_ranks(settings.dist, [&](const dist::Group& group) {
    const bool is_of_objects =
        !group.from_main([&] { return outlining::is_object_model(settings.checkpoint) ? "yes" : ""; }).empty();
    return (is_of_objects ? evaluate_objects_and_write : evaluate_and_write)(
        call, settings_for_checkpoint(settings, config, flags, group), group);
  });
}

}  // namespace

Command eval_command() {
  return {"eval",
          "Score a checkpoint, or another tool's predictions",
          "--checkpoint runs/first --test_split test",
          "checkpoint predictions data_root test_split output_dir by compare text_alone device nproc_per_node",
          declared<EvalSettings>(),
          run_eval,
          compat::released_eval_flags()};
}

}  // namespace pathvg::commands
