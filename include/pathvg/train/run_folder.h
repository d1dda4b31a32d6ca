#pragma once

#include <nlohmann/json.hpp>

#include <optional>

#include "pathvg/grounding/checkpoint.h"
#include "pathvg/train/state.h"

namespace pathvg {

/// What checkpoint_last holds besides the model.
struct SavedTraining {
  TrainingState state;
  TensorMap tensors;    ///< The optimiser's.
  std::string metrics;  ///< metrics.jsonl as it was.

  /// Refuses a checkpoint that has weights only.
  static SavedTraining read(const Checkpoint& checkpoint);
};

/// The files of one run. Only the main rank has one.
class RunFolder {
 public:
  /// If the folder holds a run, takes it over, and refuses one that another process is training. Writes nothing.
  explicit RunFolder(fs::path folder);

  [[nodiscard]] const fs::path& path() const { return folder_; }
  [[nodiscard]] fs::path config_path() const { return folder_ / "config.json"; }
  [[nodiscard]] fs::path metrics_path() const { return folder_ / "metrics.jsonl"; }
  [[nodiscard]] fs::path last_path() const { return folder_ / "checkpoint_last.safetensors"; }
  [[nodiscard]] fs::path best_path() const { return folder_ / "checkpoint_best.safetensors"; }

  /// Starts the log, and writes config.json, and metrics.jsonl as far as the run had been saved.
  void open(Json config, std::string metrics);
  void add_metrics(const Json& row);
  void save_best(const Model& model) const;
  void save_last(const Model& model, const TrainingState& state, const TensorMap& tensors) const;

 private:
  void lock();

  fs::path folder_;
  std::optional<FileLock> lock_;
  Json config_;
  std::string metrics_;
};

}  // namespace pathvg
