#include "apps/experiments/tables.h"
#include "base/core/config.h"
#include "commands/settings.h"
#include "commands/train.h"
#include "data/metrics/results.h"
#include "ml/nn/checkpoint_file.h"

namespace pathvg::commands {
namespace {

struct CompareSettings {
  std::vector<std::string> run;
  std::string metrics = "Acc@0.50,Acc@0.70,Mean_iou";
  experiments::TableFormat format = experiments::TableFormat::text;
  bool json = false;

  void declare(OptionSet& set);
};

/// Settings that may differ between the runs of one recipe, since they do not change what is learnt.
constexpr std::string_view settings_outside_recipes =
    "seed fold patients_from_names config output_dir resume test_split device threads num_workers "
    "batch_size_test "
    "feature_cache_gb log_every checkpoint_step save_minutes nproc_per_node nnodes node_rank master_addr master_port "
    "dist_timeout accumulate";

fs::path results_file_of(const fs::path& run) {
  for (const fs::path& file : {run / "eval_results" / "eval_results.json", run / "eval_results.json"}) {
    if (!fs::exists(file)) continue;
    const fs::path best = run / nn::best_checkpoint_name;
    // The minute allows for a folder that was copied, which gives its files new times in no fixed order.
    if (fs::exists(best) && fs::last_write_time(best) > fs::last_write_time(file) + std::chrono::minutes(1))
      refuse("{}: is older than the run's best checkpoint; evaluate the run again", file.string());
    return file;
  }
  refuse("{0}: has not been evaluated; run pathvg eval --checkpoint {0}", run.string());
}

void warn_if_unfinished(const fs::path& run) {
  if (!fs::exists(run / nn::last_checkpoint_name)) return;
  const train::TrainingState state = train::SavedTraining::read(run / nn::last_checkpoint_name).state;
  if (state.step < state.total_steps)
    log_warning("{}: has made only {} of its {} steps", run.string(), state.step, state.total_steps);
}

experiments::ScoredRun read_scored_run(const fs::path& given) {
  require_readable(given);
  const fs::path folder = given.extension() == ".safetensors" ? fs::absolute(given).parent_path() : given;
  if (!fs::exists(folder / "config.json"))
    refuse("{}: is not the folder of a training run, which has a config.json", folder.string());
  warn_if_unfinished(folder);
  auto settings = settings_from<TrainSettings>(former_train_settings());
  read_config(folder / "config.json", OptionSet(settings));
  // However a batch is divided among processes, the model learns the same from it.
  settings.train.batch_size *= settings.train.accumulate * settings.dist.nproc_per_node * settings.dist.nnodes;
  Json recipe = OptionSet(settings).values();
  for (const std::string& key : split(settings_outside_recipes, ' ')) recipe.erase(key);
  return {.folder = folder,
          .settings = recipe,
          .seed = settings.train.seed,
          .fold = settings.data.fold,
          .results = metrics::read_results(results_file_of(folder))};
}

void CompareSettings::declare(OptionSet& set) {
  set.begin_group("Comparison");
  set.add("run", &run,
          "The folders of runs that have been evaluated; the first one's recipe is the baseline for the differences")
      .positional();
  set.add("metrics", &metrics,
          "The scores to show, with commas: any of eval_results.json, such as AP50; for objects, by default PQ and its "
          "like");
  set.add("format", &format, {"text", "csv", "markdown", "latex"}, "The form of the table");
  set.add("json", &json, "Print a JSON object in place of the table");
}

Json run_compare(const Call& call) {
  const auto settings = settings_from<CompareSettings>(call.flags);
  if (settings.json && call.flags.contains("format")) refuse("give either --json or --format");
  if (settings.run.empty()) refuse("name the folders of the runs to compare");
  std::vector<std::string> metrics = split(settings.metrics, ',');
  std::erase_if(metrics, [](const std::string& name) { return trim(name).empty(); });
  require(!metrics.empty(), "metrics");
  std::vector<experiments::ScoredRun> runs;
  for (const std::string& folder : settings.run) runs.push_back(read_scored_run(folder));
  if (!call.flags.contains("metrics") && runs[0].settings["model"] == grounding::objects_model) {
    metrics = {"PQ", "F1", "point_F1", "mIoU"};
    std::erase_if(metrics, [&](const std::string& name) { return !runs[0].results["splits"].front().contains(name); });
  }
  const experiments::Comparison comparison(experiments::group_by_recipe(std::move(runs)), metrics);
  call.print("{}", settings.json ? json_line(comparison.to_json()) : format_comparison(comparison, settings.format));
  using enum experiments::TableFormat;
  return {{"results", comparison.to_json()},
          {"text", format_comparison(comparison, text)},
          {"markdown", format_comparison(comparison, markdown)},
          {"latex", format_comparison(comparison, latex)}};
}

}  // namespace

Command compare_command() {
  return {"compare",
          "Put the scores of several runs into one table, over seeds or folds",
          "runs/* --format latex",
          "",
          declared<CompareSettings>(),
          run_compare};
}

}  // namespace pathvg::commands
