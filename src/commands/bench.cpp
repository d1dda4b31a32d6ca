#include <c10/util/tempfile.h>

#include <ranges>

#include "apps/bench/operators.h"
#include "apps/bench/tasks.h"
#include "base/text/wordpiece.h"
#include "commands/settings.h"
#include "commands/train.h"
#include "data/splits/data_set.h"
#include "data/splits/image_files.h"
#include "data/synth/synthesis.h"
#include "grounding/compat/pth_split.h"
#include "grounding/compat/released_file.h"
#include "grounding/models/pretrained.h"
#include "ml/device/runtime_scope.h"

namespace pathvg::commands {
namespace {

struct BenchSettings {
  fs::path config;  ///< It is read into `recipe`.
  fs::path checkpoint;
  fs::path vocab;
  fs::path data_root;
  std::string tasks = "load,query,query10,eval,train";
  int batch_size = 4;
  int repeats = 5;
  int batches = 1;
  bool loading = true;
  bool random_weights = false;
  bool profile = false;
  bool json = false;
  device::RuntimeOptions runtime;
  TrainSettings recipe;  ///< The model, its augmentation and its optimiser.

  void declare(OptionSet& set);
};

constexpr int bench_format_version = 1;
constexpr size_t most_bench_rows = 256;

/// A set of synthetic JPEGs as large as RefPath's at 20X, for as long as this lives.
class DrawnSet {
 public:
  DrawnSet() : folder_(c10::make_tempdir("pathvg-bench-")) {
    synth::write_synthetic_set(root(), {.train_images = 4, .test_images = 0, .image_size = 2048});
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

datasets::Split first_training_rows(const datasets::DataOptions& data) {
  datasets::Split split = datasets::DataSet(data, compat::read_pth_or_jsonl_rows).open_split(data.train_split);
  datasets::log_split(split);
  // One row of each image, so that the figures do not depend on how many share one.
  const auto repeats = std::ranges::unique(split.rows, {}, &datasets::Annotation::image);
  split.rows.resize(std::min<size_t>(repeats.begin() - split.rows.begin(), most_bench_rows));
  datasets::locate_images(split, data);
  datasets::check_images(split, data);
  datasets::clip_boxes(split);
  return split;
}

std::shared_ptr<grounding::Model> model_to_time(const BenchSettings& settings, const datasets::Split& split) {
  if (!settings.checkpoint.empty())
    return compat::open_checkpoint(settings.checkpoint).load_for_inference({settings.vocab}, at::kFloat);
  const TrainSettings& recipe = settings.recipe;
  const std::vector<std::string> texts = datasets::all_texts(split, recipe.input.knowledge_segments > 0);
  if (!settings.random_weights)
    return grounding::make_pretrained_model(
        {.options = recipe.model, .input = recipe.input, .pretrained = recipe.pretrained, .texts = texts});
  if (recipe.model.has_foundation_encoder())
    refuse("the sizes of {} are in its files, so --random_weights cannot time it", recipe.model.backbone);
  return grounding::make_model({.options = recipe.model,
                                .input = recipe.input,
                                .text_encoder = {},
                                .tokenizer = std::make_shared<text::WordPiece>(text::WordPiece::from_texts(texts))});
}

std::vector<bench::BenchTask> chosen_tasks(std::vector<bench::BenchTask> tasks, const std::string& list) {
  std::vector<std::string> known;
  for (const bench::BenchTask& task : tasks) known.push_back(task.name);
  std::vector<std::string> wanted = split(ascii_lower(list), ',');
  for (std::string& name : wanted) {
    name = std::string(trim(name));
    if (std::ranges::count(known, name) == 0)
      refuse("no task is called \"{}\"; they are {}", name, fmt::join(known, ", "));
  }
  std::erase_if(tasks, [&](const bench::BenchTask& task) { return std::ranges::count(wanted, task.name) == 0; });
  return tasks;
}

Json report_task(const Call& call, const BenchSettings& settings, const bench::BenchTask& task, double machine_rate) {
  const bench::Measurement result = task.measure();
  const double rows_per_second = task.rows / result.seconds;
  const double gflop_per_row = result.flops / task.rows / 1e9;
  const double share = result.flops / result.seconds / machine_rate;
  std::string text = fmt::format("{:<9}{:9.2f}{:9.3f}{:11.1f}{:6.0f}%{:9.0f}\n", task.name, rows_per_second,
                                 result.seconds, gflop_per_row, 100 * share, result.peak_bytes / 1e6);
  for (const auto& [name, seconds, flops] : result.operators | std::views::take(settings.profile ? 15 : 0))
    text += fmt::format("{:18.3f}  {}{}\n", seconds, name, flops > 0 ? fmt::format(", {:.0f} GFLOP", flops / 1e9) : "");
  if (!settings.json) call.print("{}", text);
  return {{"rows_per_second", rows_per_second},
          {"seconds", result.seconds},
          {"gflop_per_row", gflop_per_row},
          {"share", share},
          {"peak_mb", result.peak_bytes / 1e6}};
}

void BenchSettings::declare(OptionSet& set) {
  set.begin_group("Benchmark");
  set.add("config", &config, "The training config whose model and recipe to time; by default the published ones");
  set.add("checkpoint", &checkpoint, "Time this checkpoint or run's model in place of the config's");
  set.add("vocab", &vocab, grounding::vocab_help);
  set.add("data_root", &data_root,
          "Use the first training rows of this data set; by default synthetic JPEGs of 2048 pixels");
  set.add("tasks", &tasks, "What to time, with commas; load uses one thread, and query10 asks ten texts of one image");
  set.add("batch_size", &batch_size, "Rows at once in the tasks load, eval and train").range(1, 65536);
  set.add("repeats", &repeats, "How often each task is timed; the median counts").range(1, 10000);
  set.add("batches", &batches, "Batches in each timing of eval and train; a GPU needs about 20 to show its steady rate")
      .range(1, 10000);
  set.add("loading", &loading, "Load images during eval and train; false uses one batch over and over");
  set.add("random_weights", &random_weights,
          "Download nothing, and time the config's backbone with a BERT-base, all with random weights");
  set.add("profile", &profile, "Also list the operators that take the CPU longest");
  set.add("json", &json, "Print a JSON object in place of a table");
  runtime.declare(set);
}

Json run_bench(const Call& call) {
  auto settings = settings_from<BenchSettings>(call.flags);
  settings.recipe = settings_from<TrainSettings>(read_training_config(call.flags));
  if (settings.json && settings.profile) refuse("--profile is part of the table; leave out --json");
  const device::Runtime runtime = device::choose_runtime(settings.runtime);
  const device::RuntimeScope scope(runtime);
  std::optional<DrawnSet> drawn;
  datasets::DataOptions data;
  data.data_root = settings.data_root.empty() ? fs::path(drawn.emplace().root()) : settings.data_root;
  const datasets::Split rows = first_training_rows(data);
  const auto model = model_to_time(settings, rows);
  model->to(runtime.device, runtime.dtype);

  TrainSettings recipe = settings.recipe;
  recipe.train.batch_size = settings.batch_size;
  if (!grounding::traits_of(model->spec().options).has_confidence) recipe.augmentation.window = 0;
  const pipeline::TrainingSet set(rows, model->spec().input.imsize, recipe.augmentation, recipe.train.seed);
  const bench::Workload workload{.model = *model,
                                 .set = set,
                                 .options = recipe.train,
                                 .grounding = recipe.grounding,
                                 .runtime = runtime,
                                 .repeats = settings.repeats,
                                 .batches = settings.batches,
                                 .loading = settings.loading};
  const std::vector<bench::BenchTask> tasks = chosen_tasks(bench::bench_tasks(workload), settings.tasks);

  const double machine_rate = bench::convolution_rate(runtime);
  Json result = {{"version", bench_format_version}, {"convolution_gflops", machine_rate / 1e9}};
  if (!settings.json)
    call.print("share is of a large convolution's rate here, {:.0f} GFLOP/s\n{:<9}{:>9}{:>9}{:>11}{:>7}{:>9}\n",
               machine_rate / 1e9, "task", "rows/s", "s/call", "GFLOP/row", "share", "peak MB");
  for (const bench::BenchTask& task : tasks) {
    stop_if_asked();
    result["tasks"][task.name] = report_task(call, settings, task, machine_rate);
  }
  return call.show(settings.json, result, "");
}

}  // namespace

Command bench_command() {
  return {"bench",
          "Time loading, queries, evaluation and training on this machine",
          "--config small.json --tasks query,train",
          "config checkpoint tasks batch_size random_weights profile json device precision threads",
          declared<BenchSettings>(),
          run_bench};
}

}  // namespace pathvg::commands
