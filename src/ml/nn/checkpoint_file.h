#pragma once

#include <torch/nn/module.h>

#include "base/core/json.h"
#include "ml/tensors/safetensors.h"

namespace pathvg::nn {

// What the checkpoints of all kinds of model have in common.

inline constexpr const char* best_checkpoint_name = "checkpoint_best.safetensors";
inline constexpr const char* last_checkpoint_name = "checkpoint_last.safetensors";

/// The model that comes with the program.
inline constexpr const char* bundled_model_name = "nuclei";

/// Its folder. At first that is ../share/pathvg/models, seen from the running program. A host that keeps it elsewhere
/// assigns to this before its first command.
fs::path& bundled_models();

/// Returns `path` unless it is a folder. For a run's folder, returns its best checkpoint, or its last one if there is
/// no best yet. The bundled model's name stands for that model, unless a checkpoint or a run has the name.
fs::path checkpoint_file(const fs::path& path);

/// Reads the checkpoint of any release, with its tensors as this one names them.
tensors::Safetensors read_checkpoint(const fs::path& path);

/// Gathers what a checkpoint file holds. `description` says how to build the model again, and `config` holds its run's
/// settings. The tensors are the model's own, not copies.
tensors::Safetensors checkpoint_contents(const torch::nn::Module& model, tensors::Metadata description,
                                         const Json& config);

TensorMap stored_weights(const tensors::Safetensors& contents);

/// The settings of the run that made the checkpoint; an empty object if it has none.
Json stored_config(const tensors::Safetensors& contents);

}  // namespace pathvg::nn
