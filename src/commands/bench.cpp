#include "commands/bench.h"

#include <c10/util/tempfile.h>

#include <ranges>

#include "apps/bench/tasks.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "base/text/wordpiece.h"
#include "commands/settings.h"
#include "data/splits/data_set.h"
#include "data/splits/image_files.h"
#include "data/synth/synthesis.h"
#include "grounding/compat/pth_split.h"
#include "grounding/compat/released_file.h"
#include "grounding/models/pretrained.h"
#include "ml/device/runtime_scope.h"

namespace pathvg::commands {
namespace {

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

TaskFigures figures_of(const bench::BenchTask& task, const bench::Measurement& result, double machine_rate) {
  return {.name = task.name,
          .rows_per_second = task.rows / result.seconds,
          .seconds = result.seconds,
          .gflop_per_row = result.flops / task.rows / 1e9,
          .share = result.flops / result.seconds / machine_rate,
          .peak_mb = result.peak_bytes / 1e6,
          .operators = result.operators};
}

}  // namespace

void BenchSettings::declare(OptionSet& set) {
  set.begin_group("Benchmark");
  set.add("config", &config, "The training config whose model and recipe to time; by default the published ones");
  add_checkpoint_option(set, &checkpoint, "Time this checkpoint or run's model in place of the config's");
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

Json BenchResult::to_json() const {
  Json json = {{"version", bench_format_version}, {"convolution_gflops", convolution_gflops}};
  for (const TaskFigures& task : tasks) {
    json["tasks"][task.name] = {{"rows_per_second", task.rows_per_second},
                                {"seconds", task.seconds},
                                {"gflop_per_row", task.gflop_per_row},
                                {"share", task.share},
                                {"peak_mb", task.peak_mb}};
  }
  return json;
}

BenchSettings resolve_bench_settings(const Json& flags) {
  auto settings = settings_from<BenchSettings>(flags);
  settings.recipe = settings_from<TrainSettings>(read_training_config(flags));
  return settings;
}

BenchResult run_benchmarks(const BenchSettings& settings, Observer& observer,
                           const std::function<void(const BenchResult&)>& on_task) {
  const ObserverScope observing(observer);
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
  BenchResult result{.convolution_gflops = machine_rate / 1e9};
  for (const bench::BenchTask& task : tasks) {
    stop_if_asked();
    result.tasks.push_back(figures_of(task, task.measure(), machine_rate));
    if (on_task) on_task(result);
  }
  return result;
}

}  // namespace pathvg::commands
