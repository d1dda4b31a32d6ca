
#include "pathvg/core/log.h"
#include "pathvg/datasets/image_files.h"
#include "pathvg/datasets/validation_split.h"
#include "pathvg/dist/launch.h"
#include "pathvg/infer/sharded.h"
#include "pathvg/render/training_report.h"
#include "pathvg/compat/released_settings.h"
#include "pathvg/train/run.h"
#include "settings.h"

namespace pathvg {
namespace {

/// The resumed run's settings, then the config file's, then the flags.
Json gather_train_settings(const Json& flags) {
  const std::string config = settings_from<TrainSettings>(flags).config;
  Json given = read_training_config(config);
  // Or a config's max_steps would quietly overrule the flag.
  if (flags.contains("epochs") && settings_from<TrainSettings>(flags).train.epochs > 0) given["max_steps"] = 0;
  given.update(flags);
  const auto settings = settings_from<TrainSettings>(given);
  if (settings.resume.empty()) {
    if (settings.output_dir.empty())
      given["output_dir"] = (fs::path("runs") / (config.empty() ? "train" : fs::path(config).stem())).string();
    return given;
  }
  const Checkpoint checkpoint(settings.resume);
  SavedTraining::read(checkpoint);
  const fs::path folder = fs::absolute(settings.resume).parent_path();
  if (std::error_code absent; flags.contains("output_dir") && !fs::equivalent(folder, settings.output_dir, absent)) {
    refuse("a run resumes in its own folder; leave out --output_dir, or start a new run with --init_from");
  }
  if (checkpoint.path().filename() != "checkpoint_last.safetensors")
    refuse("{}: to resume from it, put it in a folder as checkpoint_last.safetensors", settings.resume);
  Json stored = checkpoint.config();
  override_stored(stored, given);
  stored["output_dir"] = folder.string();
  return stored;
}

TrainingData open_training_data(const TrainSettings& settings, const Group& group) {
  TrainingData data{open_logged_split(settings.data, settings.data.train_split), {}};
  locate_images(data.train, settings.data);
  // One rank reads the headers of the many training images; the others clip boxes as they load them.
  if (group.is_main()) check_images(data.train, settings.data);
  data.validation = choose_validation(data.train, settings.data, settings.train.val_split, settings.train.seed);
  if (!data.validation.rows.empty()) {
    logger().info("validating on {}: {} rows from {}", data.validation.name, data.validation.rows.size(),
                  data.validation.source);
    check_images(data.validation, settings.data);
    clip_boxes(data.validation);
  }
  if (group.is_main()) clip_boxes(data.train);
  return data;
}

/// A page that cannot be written must not end a run.
void keep_report(RunRecord& record, const TrainingSet& set, const std::string& summary) {
  record.on_progress = [&record, &set, summary, report = std::optional<TrainingReport>()]() mutable {
    try {
      if (!report) report.emplace(set, summary);
      report->write(record.folder.path() / "report.html", record.folder.metrics_path());
    } catch (const Error& error) {
      logger().warn("report.html is out of date: {}", error.what());
    }
  };
}

void train_on_rank(const Json& given, const Group& group) {
  const auto settings = settings_from<TrainSettings>(given);
  const Runtime runtime = start_rank(settings.runtime, group);
  TrainingData data = open_training_data(settings, group);
  const auto start = group.is_main() ? start_run(given, data, runtime, group.size()) : nullptr;
  const auto model = share_model(start ? start->model : nullptr, group, runtime);
  match_knowledge(data.validation, model->spec());
  AugmentationOptions augmentation;
  assign_known(augmentation, parse_json(group.from_main([&] { return json_line(start->record.config); })));
  const TrainingSet set(data.train, model->spec().input.imsize, augmentation, settings.train.seed);
  if (start) {
    keep_report(
        start->record, set,
        fmt::format("{}: {} with {} at {} px, on {} rows of {}; {} steps", settings.output_dir,
                    model->spec().options.model, model->spec().options.backbone, model->spec().input.imsize,
                    data.train.rows.size(), base_name(data.train.source), start->record.start.state.total_steps));
  }
  train({*model, set, data.validation, settings.train, runtime, group}, start ? &start->record : nullptr);
  if (start) fmt::print("{}\n", start->record.folder.best_path().string());
}

}  // namespace

void TrainSettings::declare(OptionSet& set) {
  set.begin_group("Run");
  set.add("config", &config, "A JSON file of these settings, or a .py file of the released tool; flags win over it")
      .incidental();
  set.add("output_dir", &output_dir, "The run's folder; by default runs/ and the config's name").incidental();
  set.add("resume", &resume, "A checkpoint_last.safetensors to go on from, in its folder and with its settings")
      .incidental();
  set.add("init_from", &init_from, "A checkpoint, ours or released, whose weights start a new run");
  set.add("vocab", &vocab, "A vocab.txt for a released checkpoint; by default bert-base-uncased's");
  data.declare(set);
  train.declare(set);
  model.declare(set);
  pretrained.declare(set);
  input.declare(set);
  augmentation.declare(set);
  runtime.declare(set);
  dist.declare(set);
}

void run_train(const Json& flags) {
  const Json given = gather_train_settings(from_released_settings(flags));
  const auto settings = settings_from<TrainSettings>(given);
  if (!settings.vocab.empty() && settings.init_from.empty())
    refuse("--vocab goes with --init_from and a released checkpoint; a new model takes its text encoder's");
  run_ranks(settings.dist, [&](const Group& group) { train_on_rank(given, group); });
}

}  // namespace pathvg
