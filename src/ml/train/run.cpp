#include "ml/train/run.h"

#include "base/core/config.h"
#include "base/core/fail.h"
#include "base/core/failure.h"
#include "base/core/log.h"
#include "base/output/output_folder.h"
#include "ml/device/runtime_scope.h"
#include "ml/train/schedule.h"
#include "ml/train/trainer.h"

namespace pathvg::train {
namespace {

/// Refuses settings that differ from a stored run's. `earlier` has the former values, and takes the stored ones.
/// Returns the names of the settings that are newer than the run, and that it had to reset.
std::vector<std::string> match_stored_settings(const OptionSet& settings, const OptionSet& earlier, Json stored,
                                               const fs::path& folder) {
  stored.erase("record");
  earlier.assign(stored);
  const Json before = earlier.values();
  std::vector<std::string> changes;
  std::vector<std::string> reset;
  for (const Option& option : settings.all()) {
    const Json& original = before[option.name()];
    if (option.is_incidental() || option.value() == original) continue;
    if (stored.contains(option.name())) {
      changes.push_back(fmt::format("{} was {}, and is now {}", option.name(), original.dump(), option.value().dump()));
    } else {
      log_warning("this run began before {} was a setting, and goes on with {}", option.name(), original.dump());
      option.assign(original);
      reset.push_back(option.name());
    }
  }
  if (!changes.empty())
    refuse("{}: holds a run with other settings; restore them, or choose another --output_dir:{}", folder.string(),
           list_some(changes));
  return reset;
}

void refuse_other_schedule(const TrainingState& saved, const TrainingState& wanted, const Schedule& schedule,
                           const TrainOptions& options, const fs::path& folder) {
  const auto refuse_because = [&](const std::string& cause) {
    refuse("{}: cannot resume, since {}; restore that, or choose another --output_dir", folder.string(), cause);
  };
  if (saved.rows != wanted.rows) refuse_because("the training or validation rows have changed");
  if (saved.global_batch != wanted.global_batch)
    refuse_because(fmt::format("the global batch (batch_size x accumulate x ranks) was {}, and is now {}",
                               saved.global_batch, wanted.global_batch));
  // A run must end with a validation. So it needs one more step if the last one has been logged without.
  const bool may_end_here = saved.step == saved.total_steps || saved.logged_step < saved.step ||
                            saved.step % (options.val_every * schedule.epoch_steps()) == 0;
  if (const int64_t fewest = saved.step + (may_end_here ? 0 : 1); wanted.total_steps < fewest)
    refuse("{}: has made {} steps, and epochs and max_steps give only {}; it can end at --max_steps {} at the earliest",
           folder.string(), saved.step, wanted.total_steps, fewest);
}

/// The length of a resumed run, as far as it is known before the first step has been timed.
int64_t total_on_resuming(const TrainingState& saved, const TrainOptions& options, int64_t planned) {
  if (options.max_minutes == 0) return planned;
  const bool is_over = saved.step == saved.total_steps && saved.seconds >= 60 * options.max_minutes;
  return std::min(planned, std::max(saved.total_steps, is_over ? saved.step : saved.step + 1));
}

/// Checks a folder that has no checkpoint_last. Training may start there only if that replaces neither a best
/// checkpoint nor a file that no run wrote.
void refuse_overwriting(const RunFolder& folder) {
  // Only a config.json that a run wrote has the key "record", and a copy of one has no log beside it.
  const bool has_begun = starts_like(folder.config_path(), "\"record\"") && fs::exists(folder.log_path());
  for (const fs::path& file :
       {folder.best_path(), folder.config_path(), folder.metrics_path(), folder.path() / "report.html"}) {
    if (fs::exists(file) && (!has_begun || file == folder.best_path()))
      refuse("{}: would be overwritten; choose another --output_dir", file.string());
  }
}

}  // namespace

void Run::take_over(const fs::path& folder, const OptionSet& settings, const OptionSet& earlier) {
  const std::string agreed = group_.from_main([&] {
    const RunFolder& own = folder_.emplace(folder);
    if (fs::exists(own.last_path())) {
      saved_ = SavedTraining::read(own.last_path());
      reset_settings_ = match_stored_settings(settings, earlier, saved_->config, folder);
    } else {
      refuse_overwriting(own);
      if (fs::exists(own.config_path()))
        reset_settings_ = match_stored_settings(settings, earlier, read_config(own.config_path(), earlier), folder);
    }
    // Incidental settings, such as the data's folder, may differ between machines.
    Json values = settings.values();
    for (const Option& option : settings.all()) {
      if (option.is_incidental()) values.erase(option.name());
    }
    return json_line(values);
  });
  if (!group_.is_main()) settings.assign(parse_json(agreed));
}

std::optional<fs::path> Run::resumes_from() const {
  return folder_ && saved_ ? std::optional(folder_->last_path()) : std::nullopt;
}

TrainResult Run::train(TrainingJob job, LogFile& log) {
  // A stored value would count as the run's own choice, and the same command would be refused the next time.
  for (const std::string& name : reset_settings_) job.config.erase(name);
  const device::RuntimeScope scope(job.runtime);
  const Schedule schedule(job.options, static_cast<int64_t>(job.task.row_count()), group_.size());
  if (!folder_) {
    run_training_loop(job, group_, nullptr);
    return {};
  }
  const TrainingState fresh{.losses = std::vector<double>(job.task.loss_names().size()),
                            .total_steps = schedule.total_steps(),
                            .global_batch = schedule.global_batch(),
                            .rows = job.task.fingerprint()};
  folder_->keep_edited_config(saved_ ? saved_->config : Json());
  // The loop takes the saved tensors, so that their memory is freed once it has copied them.
  MainRank main{
      .folder = *folder_, .log = log, .start = std::exchange(saved_, std::nullopt).value_or(SavedTraining{fresh})};
  if (TrainingState& state = main.start.state; !main.start.weights.empty()) {
    refuse_other_schedule(state, fresh, schedule, job.options, folder_->path());
    if (state.losses.size() != fresh.losses.size())
      refuse("{}: its training state is damaged", folder_->last_path().string());
    const int64_t earlier_total =
        std::exchange(state.total_steps, total_on_resuming(state, job.options, fresh.total_steps));
    main.has_new_length = state.total_steps != earlier_total;
    if (state.total_steps < earlier_total)
      log_warning("the run was to have {} steps, and now ends after {}", earlier_total, state.total_steps);
    if (!fs::exists(folder_->best_path())) state.best = fresh.best;
    log_info("resuming {} after step {}", folder_->path().string(), state.step);
  }
  log_info("{} rows in global batches of {}; {} steps an epoch, {} in all", job.task.row_count(), fresh.global_batch,
           schedule.epoch_steps(), schedule.describe_length());
  int64_t steps = 0;
  try {
    steps = run_training_loop(job, group_, &main);
  } catch (const std::exception& error) {
    const Failure failure = Failure::of(error);
    log.record(failure.log_level(), failure.message);
    throw;
  }
  const bool has_best = fs::exists(folder_->best_path());
  if (!has_best)
    log_warning("{} has been removed, so the last checkpoint stands for it", folder_->best_path().string());
  return {.best_checkpoint = has_best ? folder_->best_path() : folder_->last_path(),
          .last_checkpoint = folder_->last_path(),
          .steps = steps,
          .metrics = folder_->metrics()};
}

}  // namespace pathvg::train
