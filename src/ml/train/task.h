#pragma once

#include <nlohmann/json.hpp>
#include <torch/nn/module.h>

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/core/json.h"
#include "ml/tensors/safetensors.h"

namespace pathvg::train {

struct ParameterGroup {
  std::vector<std::pair<std::string, Tensor>> parameters;  ///< By their names in the model.
  double rate = 0;                                         ///< 0 leaves them untrained.
  bool starts_frozen = false;                              ///< Whether they wait for freeze_epochs before they learn.
  bool uses_muon = false;  ///< Whether Muon updates them, in place of AdamW. They must be matrices or kernels.
};

/// A batch that has been loaded. Calling it runs the model, and gives one scalar for each of the task's loss names.
using LoadedBatch = std::function<std::vector<Tensor>()>;

struct Validation {
  /// Decides which checkpoint is the best: higher is better, the second breaks ties, and neither is below 0.
  std::array<double, 2> score{};
  Json metrics;                 ///< For metrics.jsonl.
  std::string summary;          ///< For the log.
  bool is_always_best = false;  ///< For a task whose latest weights are the best, whatever they score.
};

/// Defines what is trained: the model, the rows, the losses and the validation. The training loop supplies the order of
/// rows, ranks, the optimiser, checkpoints, stop signals and exact resuming. Every rank has its own task, with the same
/// rows and a model on its device.
class Task {
 public:
  virtual ~Task() = default;

  [[nodiscard]] virtual torch::nn::Module& model() const = 0;
  /// The metadata from which a checkpoint's model can be built again.
  [[nodiscard]] virtual tensors::Metadata describe_model() const = 0;
  [[nodiscard]] virtual std::vector<ParameterGroup> parameter_groups() const = 0;

  [[nodiscard]] virtual size_t row_count() const = 0;
  /// Changes whenever the training or validation rows do, so that a run never resumes on other data.
  [[nodiscard]] virtual std::string fingerprint() const = 0;
  /// Where the user finds these rows, for the message about a step that failed.
  [[nodiscard]] virtual std::string describe_rows(std::span<const size_t> rows) const = 0;

  /// The first is the loss that is minimised. The others are only logged.
  [[nodiscard]] virtual std::vector<std::string> loss_names() const = 0;
  /// Loading threads call this, several at once. For resuming to be exact, the batch may depend only on the arguments.
  [[nodiscard]] virtual LoadedBatch load(std::span<const size_t> rows, int64_t epoch) const = 0;

  /// Scores the model, with the same result on every rank; nothing if there are no rows to validate on. A long
  /// validation calls `between_batches`, equally often on every rank, so that a stop need not wait for its end.
  [[nodiscard]] virtual std::optional<Validation> validate(const std::function<void()>& between_batches) const = 0;
};

}  // namespace pathvg::train
