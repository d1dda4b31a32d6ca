#pragma once

#include <nlohmann/json.hpp>

#include <functional>
#include <memory>
#include <optional>

#include "base/core/log_file.h"
#include "ml/device/runtime.h"
#include "ml/dist/group.h"
#include "ml/train/options.h"
#include "ml/train/run_folder.h"

namespace pathvg::train {

struct TrainResult {
  fs::path best_checkpoint;
  fs::path last_checkpoint;
  int64_t steps = 0;
  /// The rows of metrics.jsonl: the task's losses at each logged step, and after a validation its metrics, as "val".
  std::vector<Json> metrics = {};
};

/// What every rank brings to the loop.
struct TrainingJob {
  const Task& task;
  TrainOptions options;
  device::Runtime runtime;
  Json config;  ///< The settings as the run stores them.
  /// Called on the main rank with the metrics so far: at the start, after each validation, and after each epoch's end.
  std::function<void(const std::vector<Json>& metrics)> on_progress = [](const std::vector<Json>& /*metrics*/) {};
};

/// A training run in a folder, new or resumed. Every rank makes one, builds its task, and calls train().
class Run {
 public:
  /// Opens the folder without writing to it. If it holds a run, `settings` must equal that run's, except for the
  /// incidental ones. A setting that did not exist when the run began takes its value in `former`, on every rank.
  template <class Settings>
  Run(const fs::path& folder, Settings& settings, dist::Group group, const Json& former = Json::object())
      : group_(std::move(group)) {
    auto earlier = settings_from<Settings>(former);
    take_over(folder, OptionSet(settings), OptionSet(earlier));
  }
  /// On the main rank, the checkpoint that the run goes on from, if there is one. train() loads its weights into the
  /// task's model. In a new run, every rank starts from the main rank's weights.
  [[nodiscard]] std::optional<fs::path> resumes_from() const;

  /// Trains to the end. When the observer asks for a stop, it saves, and throws Stopped on every rank. `log` is opened
  /// as the run's train.log. Only the main rank's result is filled in.
  TrainResult train(TrainingJob job, LogFile& log);

 private:
  /// `earlier` holds the former values, and takes the stored run's settings.
  void take_over(const fs::path& folder, const OptionSet& settings, const OptionSet& earlier);

  dist::Group group_;
  std::optional<RunFolder> folder_;  // Only the main rank has folder_ and saved_.
  std::optional<SavedTraining> saved_;
  std::vector<std::string> reset_settings_;  // The settings that are newer than the stored run, and were reset.
};

}  // namespace pathvg::train
