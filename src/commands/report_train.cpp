#include "apps/reports/model.h"
#include "apps/reports/reporter.h"
#include "apps/reports/task.h"
#include "commands/settings.h"
#include "commands/train.h"
#include "ml/dist/group.h"
#include "ml/dist/options.h"
#include "ml/dist/rank_runtime.h"
#include "ml/nn/checkpoint_file.h"
#include "ml/train/run.h"
#include "ml/train/training_scope.h"

namespace pathvg::commands {
namespace {

struct ReportTrainSettings {
  fs::path output_dir;
  int max_tiles = 4096;
  reports::CohortOptions data;
  reports::ReportModelOptions model;
  train::TrainOptions train{.epochs = 30,
                            .batch_size = 8,
                            .lr = 5e-4,
                            .weight_decay = 0.01,
                            .clip_max_norm = 5,
                            .schedule = train::Decay::cosine,
                            .freeze_epochs = 0};
  // Each loading thread holds a batch of features, and files are read one at a time, so more threads would gain
  // nothing.
  device::RuntimeOptions runtime{.precision = device::Precision::fp32, .num_workers = 1};
  dist::DistOptions dist;

  void declare(OptionSet& set);
};

void ReportTrainSettings::declare(OptionSet& set) {
  set.begin_group("Run");
  set.add("output_dir", &output_dir, "The run's folder; if it holds a run that was stopped, that goes on").incidental();
  set.add("max_tiles", &max_tiles,
          "A step learns from at most this many of a slide's tiles, drawn at random; reports use them all")
      .range(1, 1'000'000);
  data.declare(set);
  model.declare(set);
  train.declare(set);
  runtime.declare(set);
  dist.declare(set);
}

train::TrainResult train_report_model(ReportTrainSettings settings, const dist::Group& group) {
  LogFile log(current_observer());
  const ObserverScope observing(log);
  require(!settings.data.reports.empty(), "reports");
  require(!settings.data.features.empty(), "features");
  require(!settings.output_dir.empty(), "output_dir");
  warn_of_unused(settings, "freeze_epochs", "on a model that has no backbone");
  if (!settings.data.val_reports.empty()) warn_of_unused(settings, "val_share holdout_seed", "with --val_reports");
  const device::Runtime runtime = dist::choose_rank_runtime(settings.runtime, group);
  const device::RuntimeScope scope(runtime);
  const train::TrainingScope training(runtime.device);
  const reports::Cohort cohort = reports::load_cohort(settings.data);

  train::Run run(settings.output_dir, settings, group);
  device::seed_device(at::kCPU, settings.train.seed);
  const auto model = reports::start_model(cohort, settings.model);
  model->to(runtime.device, runtime.dtype);
  const reports::Vocabulary& vocabulary = model->spec().vocabulary;
  log_info("learning {} findings in {} organs", vocabulary.findings().size(), vocabulary.organs().size());
  const reports::ReportTask task({.model = *model,
                                  .cohort = cohort,
                                  .options = settings.train,
                                  .max_tiles = settings.max_tiles,
                                  .runtime = runtime,
                                  .group = group});
  Json config = OptionSet(settings).values();
  config.erase("output_dir");
  train::TrainResult result =
      run.train({.task = task, .options = settings.train, .runtime = runtime, .config = config}, log);
  if (!group.is_main()) return result;
  const fs::path source = std::exchange(result.best_checkpoint, settings.output_dir / nn::best_checkpoint_name);
  reports::finish_checkpoint(source, result.best_checkpoint, cohort, runtime);
  return result;
}

Json run_report_train(const Call& call) {
  const auto settings = settings_from<ReportTrainSettings>(call.flags);
  return call.on_ranks(settings.dist, [&](const dist::Group& group) {
    return show_training(call, train_report_model(settings, group), group);
  });
}

}  // namespace

Command report_train_command() {
  return {"report train",
          "Learn to write reports, or to classify slides, from their features",
          "--reports labels.csv --features features --output_dir runs/reports",
          "reports features output_dir label_column val_reports val_share epochs seed device",
          declared<ReportTrainSettings>(),
          run_report_train};
}

}  // namespace pathvg::commands
