#include "ml/train/trainer.h"

#include <fmt/ranges.h>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/progress.h"
#include "base/core/signals.h"
#include "ml/device/loader.h"
#include "ml/nn/weights.h"
#include "ml/train/batch_feed.h"
#include "ml/train/learner.h"
#include "ml/train/time_limit.h"

namespace pathvg::train {
namespace {

/// Rounds a logged value to six digits. A save between two log rows changes the order in which the losses are summed,
/// and the rounding hides that difference.
double rounded(double value) { return std::stod(fmt::format("{:.6g}", value)); }

bool has_finite_weights(const torch::nn::Module& model) {
  const at::NoGradGuard no_gradients;
  std::vector<Tensor> sums;
  for (const auto& [name, tensor] : nn::weights_of(model)) sums.push_back(tensor.sum());
  return at::stack(sums).isfinite().all().item<bool>();
}

class Trainer {
 public:
  Trainer(const TrainingJob& job, const dist::Group& group, MainRank* main)
      : job_(job),
        group_(group),
        main_(main),
        schedule_(job.options, static_cast<int64_t>(job.task.row_count()), group.size()),
        feed_(job.task, job.options, schedule_, group),
        learner_(job.task, job.options, schedule_, job.runtime, group) {}

  int64_t run() {
    restore();
    warm_up();
    if (main_ != nullptr) {
      main_->folder.open(job_.config, std::move(main_->start.metrics));
      main_->log.open(main_->folder.log_path());
    }
    current_observer().on_unsaved_work();
    if (main_ != nullptr) job_.on_progress(main_->folder.metrics());

    const int64_t parts = job_.options.accumulate;
    device::Loader<LoadedBatch> loader(
        state_.step * parts, schedule_.planned_steps() * parts, [this](int64_t index) { return feed_.batch(index); },
        job_.runtime.loader_workers);
    Progress progress({"training", "steps", state_.total_steps, state_.step});
    TimeLimit limit(job_.options.max_minutes, state_);
    for (const int64_t first_step = state_.step;;) {
      // Logging comes before the update, so that a resumed run first finishes a validation that a stop cut short.
      if (schedule_.logs(state_.step) && state_.logged_step < state_.step) log_row(limit);
      if (schedule_.saves(state_.step) && state_.step > 0) save();
      if (state_.step == state_.total_steps) return state_.step;
      poll_signals();
      if (state_.step == schedule_.thaw_step() && state_.step > first_step)
        learner_.warm_up(state_.step, feed_.batch(state_.step * parts));
      learner_.learn(state_.step, [&] { return loader.next(); });
      ++state_.step;
      ++steps_since_row_;
      is_saved_ = false;
      if (job_.options.max_minutes > 0) fit_to_time(limit);
      progress.set_total(state_.total_steps);
      progress.update(state_.step, latest_loss_);
    }
  }

 private:
  void restore() {
    state_ = TrainingState::from_text(group_.from_main([&] { return main_->start.state.to_text(); }));
    reschedule();
    is_saved_ = group_.from_main([&] { return main_->has_new_length ? "" : "saved"; }) == "saved";
    has_checkpoint_ = state_.step > 0;
    const TensorMap weights = nn::weights_of(job_.task.model());
    if (main_ != nullptr && !main_->start.weights.empty()) {
      within(main_->folder.last_path().string(), [&] {
        nn::copy_weights(std::exchange(main_->start.weights, {}), weights);
        nn::copy_weights(std::exchange(main_->start.optimizer, {}), learner_.optimizer().state());
      });
    }
    group_.broadcast(weights);
    if (has_checkpoint_) group_.broadcast(learner_.optimizer().state());
  }

  /// Makes a trial pass for the step that needs the most memory, which is the first that trains the backbone. Then it
  /// prepares for the step that comes next.
  void warm_up() {
    if (state_.step == state_.total_steps) return;
    const LoadedBatch batch = feed_.batch(state_.step * job_.options.accumulate);
    const int64_t thaw = schedule_.thaw_step();
    if (state_.step < thaw && thaw < state_.total_steps) learner_.warm_up(thaw, batch);
    learner_.warm_up(state_.step, batch);
  }

  /// Gives the schedule the end and the thaw that the state has.
  void reschedule() {
    schedule_.end_at(state_.total_steps);
    if (state_.thaw_step >= 0) schedule_.thaw_at(state_.thaw_step);
    learner_.reschedule(schedule_);
  }

  /// Moves the run's end to where the time will run out, by the main rank's clock. The thaw moves with it, until it has
  /// come.
  void fit_to_time(const TimeLimit& limit) {
    const TimeLimit::Forecast forecast = limit.forecast(state_.step);
    const Tensor steps = at::tensor(main_ != nullptr ? forecast.total_steps : 0);
    group_.maximum(steps);
    schedule_.end_at(steps.item<int64_t>());
    state_.total_steps = schedule_.total_steps();
    state_.seconds = forecast.seconds_used;
    if (schedule_.thaw_step() >= state_.step) state_.thaw_step = std::max(state_.step, schedule_.squeezed_thaw_step());
    reschedule();
    if (state_.step == state_.total_steps && state_.step <= schedule_.thaw_step())
      log_warning("the run ends before freeze_epochs have passed, so the backbone has not learnt");
  }

  /// Lets the ranks agree on whether to save or stop: any rank may have received a signal, and only the main one
  /// watches the clock. They exchange a CPU tensor, so that no GPU has to wait.
  void poll_signals() {
    const bool is_due = main_ != nullptr && since_save_.seconds() > 60 * job_.options.save_minutes;
    const Tensor requests = at::tensor({current_observer().stop_signal(), static_cast<int>(is_due)});
    group_.maximum(requests);
    const int signal = requests[0].item<int>();
    if (signal != 0 || requests[1].item<int>() != 0) save();
    if (signal == 0) return;
    log_info("saved after step {}; the same command goes on from there", state_.step);
    throw Stopped(signal);
  }

  /// Adds the device's losses to the state, and stops a run whose numbers are no longer finite.
  void collect() {
    const std::vector<double> losses = learner_.collect_losses();
    if (const int64_t skipped = learner_.optimizer().skipped(); skipped > 0)
      fail_at(state_.step - skipped, "loss or gradient");
    std::ranges::transform(state_.losses, losses, state_.losses.begin(), std::plus());
  }

  void check_weights() {
    if (!has_finite_weights(job_.task.model())) fail_at(state_.step - 1, "result of the update");
  }

  [[noreturn]] void fail_at(int64_t step, std::string_view what) {
    fail("the {} of step {} is not finite; its rows are {}. Try lower rates in a new --output_dir{}", what, step + 1,
         job_.task.describe_rows(feed_.rows_of_step(step)),
         has_checkpoint_ ? ", with --init_from and the last good checkpoint, which is kept" : "");
  }

  void log_row(TimeLimit& limit) {
    collect();
    const auto mean = [&](size_t term) {
      return rounded(state_.losses[term] / static_cast<double>(state_.step - state_.logged_step));
    };
    const int64_t epoch = (state_.step - 1) / schedule_.epoch_steps() + 1;
    Json row = {{"step", state_.step},
                {"epoch", epoch},
                {"lr", rounded(job_.options.lr * schedule_.rate_factor(state_.step - 1))}};
    for (size_t term = 0; const std::string& name : job_.task.loss_names()) row[name] = mean(term++);
    log_info("epoch {}, step {}/{}: loss {:.4f}, {:.1f} rows/s", epoch, state_.step, state_.total_steps, mean(0),
             static_cast<double>(steps_since_row_ * state_.global_batch) / since_row_.seconds());
    latest_loss_ = fmt::format("loss {:.4f}", mean(0));
    if (schedule_.validates(state_.step)) {
      const Stopwatch validating;
      validate(row);
      limit.reserve(validating.seconds());
    }
    if (main_ != nullptr) {
      main_->folder.add_metrics(row);
      current_observer().on_metrics(row);
    }
    const bool passed_epoch = state_.step / schedule_.epoch_steps() > state_.logged_step / schedule_.epoch_steps();
    if (main_ != nullptr && (passed_epoch || schedule_.validates(state_.step)))
      job_.on_progress(main_->folder.metrics());
    state_.logged_step = state_.step;
    std::ranges::fill(state_.losses, 0);
    is_saved_ = false;
    steps_since_row_ = 0;
    since_row_.restart();
  }

  /// Without rows to validate on, the latest weights are the best.
  void validate(Json& row) {
    // Write checkpoint_last before the first checkpoint_best. A folder with only checkpoint_best is then always a
    // result that someone kept, which a new run refuses to overwrite.
    if (!has_checkpoint_) save();
    check_weights();
    if (const std::optional<Validation> validation = job_.task.validate([this] { poll_signals(); })) {
      const bool is_best = validation->is_always_best || validation->score > state_.best;
      row["val"] = validation->metrics;
      log_info("{}{}", validation->summary, is_best && !validation->is_always_best ? ", the best so far" : "");
      if (!is_best) return;
      state_.best = validation->score;
    }
    if (main_ != nullptr) main_->folder.save_best(job_.task);
  }

  void save() {
    if (!is_saved_) {
      collect();
      check_weights();
      if (main_ != nullptr) main_->folder.save_last(job_.task, state_, learner_.optimizer().state());
      // No rank may leave, or start a collective with a timeout, before the file is whole.
      group_.barrier();
      has_checkpoint_ = true;
    }
    is_saved_ = true;
    since_save_.restart();
  }

  const TrainingJob& job_;
  dist::Group group_;
  MainRank* main_;
  Schedule schedule_;
  BatchFeed feed_;
  Learner learner_;
  TrainingState state_;
  bool has_checkpoint_ = false;
  bool is_saved_ = true;
  Stopwatch since_save_;
  Stopwatch since_row_;
  int64_t steps_since_row_ = 0;
  std::string latest_loss_;  // From the last logged row, so that showing it never waits for a GPU.
};

}  // namespace

int64_t run_training_loop(const TrainingJob& job, const dist::Group& group, MainRank* main) {
  return Trainer(job, group, main).run();
}

}  // namespace pathvg::train
