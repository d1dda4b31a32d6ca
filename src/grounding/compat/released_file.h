#pragma once

#include "grounding/models/checkpoint.h"

namespace pathvg::compat {

/// Opens a checkpoint of ours, a run's folder, or a .pth checkpoint of the released Python code.
grounding::Checkpoint open_checkpoint(const fs::path& path);

/// Writes a transcp model on the CPU as a checkpoint that the released code loads.
void write_released_file(const fs::path& path, const grounding::Model& model);

}  // namespace pathvg::compat
