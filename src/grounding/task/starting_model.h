#pragma once

#include "data/splits/split.h"
#include "grounding/models/checkpoint.h"
#include "grounding/models/options.h"

namespace pathvg::tasks {

// The model with which a new grounding run starts, on the CPU. It learns its glossary and its fields of view from the
// training split.

/// A new model on pretrained encoders.
std::shared_ptr<grounding::Model> start_from_pretrained(const grounding::ModelOptions& options,
                                                        const pipeline::InputOptions& input,
                                                        const grounding::PretrainedOptions& pretrained,
                                                        const datasets::Split& train);

/// A model with a checkpoint's weights. Refuses options that differ from the checkpoint's in more than dropout.
std::shared_ptr<grounding::Model> start_from_checkpoint(const grounding::Checkpoint& checkpoint,
                                                        const fs::path& vocabulary,
                                                        const grounding::ModelOptions& options,
                                                        const pipeline::InputOptions& input,
                                                        const datasets::Split& train, at::ScalarType dtype);

}  // namespace pathvg::tasks
