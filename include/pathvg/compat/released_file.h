#pragma once

#include "pathvg/tensors/pickle.h"
#include "pathvg/grounding/model.h"

// Checkpoints of the released Python code.

namespace pathvg {

struct ReleasedSettings {
  ModelOptions model;
  InputOptions input;
};

/// From the "args" that the released code saves beside its weights; without them, the published settings.
/// A model of one of TransCP's own data sets reads no knowledge.
ReleasedSettings read_released_settings(const PickleValue& checkpoint);

/// A transcp model on the CPU, as a checkpoint that the released code loads.
void write_released_file(const fs::path& path, const Model& model);

}  // namespace pathvg
