#pragma once

#include <nlohmann/json.hpp>

#include <optional>

#include "ml/train/event_file.h"
#include "ml/train/state.h"
#include "ml/train/task.h"

namespace pathvg::train {

/// What checkpoint_last holds: the weights, and all that resuming needs.
struct SavedTraining {
  TrainingState state;
  TensorMap weights = {};
  TensorMap optimizer = {};
  std::string metrics = {};  ///< The text of metrics.jsonl at the time of the save.
  Json config = {};

  /// Refuses a checkpoint that has weights only.
  static SavedTraining read(const fs::path& path);
};

/// The files of one run. Only the main rank has one.
class RunFolder {
 public:
  /// Locks the folder if it already holds a run, and refuses it if another process is training there. Writes nothing.
  explicit RunFolder(fs::path folder);

  [[nodiscard]] const fs::path& path() const { return folder_; }
  [[nodiscard]] fs::path config_path() const { return folder_ / "config.json"; }
  [[nodiscard]] fs::path log_path() const { return folder_ / "train.log"; }
  [[nodiscard]] fs::path metrics_path() const { return folder_ / "metrics.jsonl"; }
  [[nodiscard]] fs::path last_path() const;
  [[nodiscard]] fs::path best_path() const;

  /// Keeps a copy of config.json if the user has changed it, which shows in its form or against the settings in the
  /// last checkpoint. Those are null if there is no checkpoint yet.
  void keep_edited_config(Json saved) const;
  /// Writes config.json, and metrics.jsonl and the TensorBoard file as far as the run had been saved.
  void open(Json config, std::string metrics);
  void add_metrics(const Json& row);
  /// The rows of metrics.jsonl, from the run's first step on.
  [[nodiscard]] std::vector<Json> metrics() const;
  void save_best(const Task& task) const;
  void save_last(const Task& task, const TrainingState& state, const TensorMap& optimizer) const;

 private:
  void lock();

  fs::path folder_;
  std::optional<FileLock> lock_;
  Json config_;
  std::string metrics_;
  std::optional<EventFile> events_;
};

}  // namespace pathvg::train
