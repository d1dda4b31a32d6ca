#include "apps/reports/reporter.h"
#include "apps/reports/task.h"
#include "base/core/log.h"
#include "commands/report.h"
#include "commands/settings.h"
#include "ml/dist/rank_runtime.h"
#include "ml/nn/checkpoint_file.h"
#include "ml/train/training_scope.h"

namespace pathvg::commands {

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

train::TrainResult train_report_model(ReportTrainSettings settings, Observer& observer, const dist::Group& group) {
  LogFile log(observer);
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

}  // namespace pathvg::commands
