#include <c10/util/tempfile.h>

#include <ranges>

#include "pathvg/bench/tasks.h"
#include "pathvg/core/strings.h"
#include "pathvg/datasets/image_files.h"
#include "pathvg/synth/synthesis.h"
#include "pathvg/infer/sharded.h"
#include "pathvg/grounding/checkpoint.h"
#include "pathvg/grounding/pretrained.h"
#include "settings.h"

namespace pathvg {
namespace {

constexpr int bench_format_version = 1;
constexpr size_t most_bench_rows = 256;

/// A set of synthetic JPEGs as large as RefPath's at 20X, for as long as this lives.
class DrawnSet {
 public:
  DrawnSet() : folder_(c10::make_tempdir("pathvg-bench-")) {
    write_synthetic_set(root(), {.train_images = 4, .test_images = 0, .image_size = 2048});
  }
  DrawnSet(const DrawnSet&) = delete;
  DrawnSet& operator=(const DrawnSet&) = delete;
  ~DrawnSet() {
    std::error_code ignored;
    fs::remove_all(root(), ignored);
  }

  [[nodiscard]] const std::string& root() const { return folder_.name; }

 private:
  c10::TempDir folder_;
};

Split first_training_rows(const DataOptions& data) {
  Split split = open_logged_split(data, data.train_split);
  // One row of each image, so that the figures do not depend on how many share one.
  const auto repeats = std::ranges::unique(split.rows, {}, &Annotation::image);
  split.rows.resize(std::min<size_t>(repeats.begin() - split.rows.begin(), most_bench_rows));
  locate_images(split, data);
  check_images(split, data);
  clip_boxes(split);
  return split;
}

std::shared_ptr<Model> model_to_time(const BenchSettings& settings, const TrainSettings& recipe, const Split& split) {
  if (!settings.resume.empty()) return Checkpoint(settings.resume).load_for_inference({settings.vocab}, at::kFloat);
  if (settings.random_weights)
    return make_model(
        {recipe.model, recipe.input, BertOptions(), WordPiece::from_texts(all_texts(split, recipe.input))});
  return make_pretrained_model({recipe.model, recipe.input, recipe.pretrained, all_texts(split, recipe.input)});
}

std::vector<BenchTask> chosen_tasks(std::vector<BenchTask> tasks, const std::string& list) {
  std::vector<std::string> known;
  for (const BenchTask& task : tasks) known.push_back(task.name);
  std::vector<std::string> wanted = split(ascii_lower(list), ',');
  for (std::string& name : wanted) {
    name = std::string(trim(name));
    if (std::ranges::count(known, name) == 0) refuse("no task is called \"{}\"; is it {}?", name, nearest(name, known));
  }
  std::erase_if(tasks, [&](const BenchTask& task) { return std::ranges::count(wanted, task.name) == 0; });
  return tasks;
}

Json figures_of(const BenchTask& task, const Measurement& result, double machine_rate) {
  return {{"rows_per_second", task.rows / result.seconds},
          {"seconds", result.seconds},
          {"gflop_per_row", result.flops / task.rows / 1e9},
          {"share", result.flops / result.seconds / machine_rate},
          {"peak_mb", result.peak_bytes / 1e6}};
}

void print_figures(const std::string& name, const Json& figures) {
  const auto at = [&](const char* key) { return figures[key].get<double>(); };
  fmt::print("{:<9}{:9.2f}{:9.3f}{:11.1f}{:6.0f}%{:9.0f}\n", name, at("rows_per_second"), at("seconds"),
             at("gflop_per_row"), 100 * at("share"), at("peak_mb"));
}

void print_operators(const std::vector<OperatorCost>& operators) {
  for (const auto& [name, seconds, flops] : operators | std::views::take(15))
    fmt::print("{:18.3f}  {}{}\n", seconds, name, flops > 0 ? fmt::format(", {:.0f} GFLOP", flops / 1e9) : "");
}

}  // namespace

void BenchSettings::declare(OptionSet& set) {
  set.begin_group("Benchmark");
  set.add("config", &config, "A training config, for the model and its recipe; by default the published ones");
  set.add("resume", &resume, "A checkpoint, ours or released, to time in place of the config's model");
  set.add("vocab", &vocab, "A vocab.txt for a released checkpoint; by default bert-base-uncased's");
  set.add("data_root", &data_root, "A set whose first training rows to use; by default synthetic JPEGs of 2048 px");
  set.add("tasks", &tasks, "What to time, with commas; load uses one thread, and query10 asks ten texts of one image");
  set.add("batch_size", &batch_size, "Rows at once in load, eval and train").range(1, 65536);
  set.add("repeats", &repeats, "Timed calls, of which the median counts").range(1, 10000);
  set.add("batches", &batches,
          "Batches in each timed call of eval and train; a GPU needs some 30 to show its steady rate")
      .range(1, 10000);
  set.add("loading", &loading, "Load images during eval and train; false uses one batch over and over");
  set.add("random_weights", &random_weights,
          "Download nothing, and time the config's ResNet with a BERT-base, all with random weights");
  set.add("profile", &profile, "Also list the operators that take the host longest");
  set.add("json", &json, "Print a JSON object, not a table");
  runtime.declare(set);
}

void run_bench(const Json& flags) {
  const auto settings = settings_from<BenchSettings>(flags);
  if (settings.json && settings.profile) refuse("--profile is part of the table; leave out --json");
  auto recipe = settings_from<TrainSettings>(read_training_config(settings.config));
  recipe.train.batch_size = settings.batch_size;
  const Runtime runtime = start_rank(settings.runtime, Group());
  std::optional<DrawnSet> drawn;
  DataOptions data;
  data.data_root = settings.data_root.empty() ? drawn.emplace().root() : settings.data_root;
  const Split rows = first_training_rows(data);
  const auto model = model_to_time(settings, recipe, rows);
  model->to(runtime.device, runtime.dtype);
  if (model->spec().options.model != "dense") recipe.augmentation.window = 0;
  const TrainingSet set(rows, model->spec().input.imsize, recipe.augmentation, recipe.train.seed);
  const Workload workload{*model, set, recipe.train, runtime, settings.repeats, settings.batches, settings.loading};
  const std::vector<BenchTask> tasks = chosen_tasks(bench_tasks(workload), settings.tasks);

  const double machine_rate = convolution_rate(runtime);
  Json results = {{"version", bench_format_version}, {"convolution_gflops", machine_rate / 1e9}};
  if (!settings.json) {
    fmt::print("share is of a large convolution's rate here, {:.0f} GFLOP/s\n{:<9}{:>9}{:>9}{:>11}{:>7}{:>9}\n",
               machine_rate / 1e9, "task", "rows/s", "s/call", "GFLOP/row", "share", "peak MB");
  }
  for (const BenchTask& task : tasks) {
    const Measurement result = task.measure();
    results["tasks"][task.name] = figures_of(task, result, machine_rate);
    if (!settings.json) print_figures(task.name, results["tasks"][task.name]);
    if (settings.profile) print_operators(result.operators);
  }
  if (settings.json) fmt::print("{}", json_line(results));
}

}  // namespace pathvg
