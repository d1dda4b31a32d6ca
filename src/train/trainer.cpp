#include "pathvg/train/trainer.h"

#include <fmt/ranges.h>

#include "batch_feed.h"
#include "pathvg/core/fail.h"
#include "pathvg/core/log.h"
#include "pathvg/core/progress.h"
#include "pathvg/core/signals.h"
#include "pathvg/core/prefetcher.h"
#include "pathvg/metrics/metrics.h"
#include "pathvg/infer/sharded.h"
#include "pathvg/nn/weights.h"
#include "pathvg/train/learner.h"

namespace pathvg {
namespace {

/// Six digits, so that the order of a sum, which a save in between changes, does not show.
double rounded(double value) { return std::stod(fmt::format("{:.6g}", value)); }

bool has_finite_weights(const Model& model) {
  const at::NoGradGuard no_gradients;
  std::vector<Tensor> sums;
  for (const auto& [name, tensor] : weights_of(model)) sums.push_back(tensor.sum());
  return at::stack(sums).isfinite().all().item<bool>();
}

class Trainer {
 public:
  Trainer(const TrainingJob& job, RunRecord* record)
      : job_(job),
        record_(record),
        schedule_(job.options, std::ssize(job.set.split().rows), job.group.size()),
        feed_(job, schedule_),
        learner_(job.model, job.options, schedule_, job.runtime, job.group) {}

  void run() {
    restore();
    rehearse();
    if (record_ != nullptr) record_->folder.open(record_->config, std::move(record_->start.metrics));
    defer_stop_signals();
    if (record_ != nullptr) record_->on_progress();

    const int64_t parts = job_.options.accumulate;
    Prefetcher<Batch> loader(
        state_.step * parts, state_.total_steps * parts, [this](int64_t index) { return feed_.batch(index); },
        job_.runtime.loader_workers);
    Progress progress({"training", "steps", state_.total_steps, state_.step});
    for (const int64_t first_step = state_.step;; ++state_.step) {
      if (schedule_.logs(state_.step) && state_.logged_step < state_.step) log_row();
      if (schedule_.saves(state_.step) && state_.step > 0) save();
      if (state_.step == state_.total_steps) return;
      heed_requests();
      if (state_.step == schedule_.thaw_step() && state_.step > first_step)
        learner_.rehearse(state_.step, feed_.batch(state_.step * parts));
      learner_.learn(state_.step, [&] { return loader.next(); });
      ++steps_since_row_;
      is_saved_ = false;
      progress.update(state_.step + 1);
    }
  }

 private:
  void restore() {
    state_ = TrainingState::from_text(job_.group.from_main([&] { return record_->start.state.to_text(); }));
    has_checkpoint_ = state_.step > 0;
    if (!has_checkpoint_) return;
    if (record_ != nullptr) {
      within(record_->folder.last_path().string(),
             [&] { copy_weights(record_->start.tensors, learner_.optimizer().state()); });
      record_->start.tensors.clear();
    }
    job_.group.broadcast(learner_.optimizer().state());
  }

  void rehearse() {
    if (state_.step == state_.total_steps) return;
    const Batch batch = feed_.batch(state_.step * job_.options.accumulate);
    const int64_t thaw = schedule_.thaw_step();
    if (state_.step < thaw && thaw < state_.total_steps) learner_.rehearse(thaw, batch);
    learner_.rehearse(state_.step, batch);
  }

  /// Any rank may have had a signal, and only the main one watches the clock. They agree on the host, so that
  /// no GPU waits.
  void heed_requests() {
    const bool is_due = record_ != nullptr && since_save_.seconds() > 60 * job_.options.save_minutes;
    const Tensor requests = at::tensor({pending_stop_signal(), static_cast<int>(is_due)});
    job_.group.maximum(requests);
    const int signal = requests[0].item<int>();
    if (signal != 0 || requests[1].item<int>() != 0) save();
    if (signal == 0) return;
    logger().info("saved after step {}; the same command goes on from there", state_.step);
    throw Stopped(signal);
  }

  /// Adds the device's losses to the state, and stops a run whose numbers are no longer finite.
  void collect() {
    const LossValues losses = learner_.collect_losses();
    if (const int64_t skipped = learner_.optimizer().skipped(); skipped > 0)
      fail_at(state_.step - skipped, "loss or gradient");
    std::ranges::transform(state_.losses, losses, state_.losses.begin(), std::plus());
  }

  void check_weights() {
    if (!has_finite_weights(job_.model)) fail_at(state_.step - 1, "result of the update");
  }

  [[noreturn]] void fail_at(int64_t step, std::string_view what) {
    std::vector<size_t> lines;
    for (const size_t row : feed_.rows_of_step(step)) lines.push_back(job_.set.split().rows[row].line);
    fail("the {} of step {} is not finite; its rows are lines {} of {}. Try lower rates in a new --output_dir{}", what,
         step + 1, fmt::join(lines, ", "), job_.set.split().source,
         has_checkpoint_ ? ", with --init_from and the last good checkpoint, which is kept" : "");
  }

  void log_row() {
    collect();
    const auto mean = [&](size_t term) {
      return rounded(state_.losses[term] / static_cast<double>(state_.step - state_.logged_step));
    };
    const int64_t epoch = (state_.step - 1) / schedule_.epoch_steps() + 1;
    Json row = {{"step", state_.step},
                {"epoch", epoch},
                {"lr", rounded(job_.options.lr * schedule_.rate_factor(state_.step - 1))},
                {"loss", mean(0)},
                {"l1", mean(1)},
                {"giou", mean(2)},
                {"score", mean(3)}};
    logger().info("epoch {}, step {}/{}: loss {:.4f}, {:.1f} rows/s", epoch, state_.step, state_.total_steps, mean(0),
                  static_cast<double>(steps_since_row_ * state_.global_batch) / since_row_.seconds());
    if (schedule_.validates(state_.step)) validate(row);
    if (record_ != nullptr) record_->folder.add_metrics(row);
    const bool passed_epoch = state_.step / schedule_.epoch_steps() > state_.logged_step / schedule_.epoch_steps();
    if (record_ != nullptr && (passed_epoch || schedule_.validates(state_.step))) record_->on_progress();
    state_.logged_step = state_.step;
    state_.losses = {};
    is_saved_ = false;
    steps_since_row_ = 0;
    since_row_.restart();
  }

  /// Without rows to validate on, the latest weights are the best.
  void validate(Json& row) {
    // So that checkpoint_best without checkpoint_last can only be a result that someone kept.
    if (!has_checkpoint_) save();
    check_weights();
    if (!job_.validation.rows.empty()) {
      const auto boxes = predict_split(Inference(job_.model, job_.runtime), job_.validation,
                                       job_.options.batch_size_test, job_.group, [this] { heed_requests(); });
      const Metrics metrics(job_.validation, boxes);
      const std::array score{metrics.accuracy(0.5), metrics.mean_iou()};
      row["val"] = metrics.to_json();
      logger().info("{}: Acc@0.50 {:.2f}, mean IoU {:.2f}{}", job_.validation.name, 100 * score[0], 100 * score[1],
                    score > state_.best ? ", the best so far" : "");
      if (score <= state_.best) return;
      state_.best = score;
    }
    if (record_ != nullptr) record_->folder.save_best(job_.model);
  }

  void save() {
    if (!is_saved_) {
      collect();
      check_weights();
      if (record_ != nullptr) record_->folder.save_last(job_.model, state_, learner_.optimizer().state());
      // No rank may leave, or start a collective with a timeout, before the file is whole.
      job_.group.barrier();
      has_checkpoint_ = true;
    }
    is_saved_ = true;
    since_save_.restart();
  }

  const TrainingJob& job_;
  RunRecord* record_;
  Schedule schedule_;
  BatchFeed feed_;
  Learner learner_;
  TrainingState state_;
  bool has_checkpoint_ = false;
  bool is_saved_ = true;
  Stopwatch since_save_;
  Stopwatch since_row_;
  int64_t steps_since_row_ = 0;
};

}  // namespace

void train(const TrainingJob& job, RunRecord* record) { Trainer(job, record).run(); }

}  // namespace pathvg
