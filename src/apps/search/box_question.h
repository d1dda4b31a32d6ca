#pragma once

#include "apps/search/options.h"
#include "apps/search/question.h"
#include "grounding/models/checkpoint.h"

namespace pathvg::search {

/// Refuses a model whose confidence cannot be compared between tiles.
void check_searchable(const grounding::Checkpoint& checkpoint);

/// Has a trained model find boxes within each tile. The model is on the runtime's device, and the question keeps it.
/// A `batch_size` of 0 suits the device.
Question box_question(std::shared_ptr<grounding::Model> model, std::span<const std::string> texts,
                      const SearchOptions& options, const device::Runtime& runtime, int batch_size);

}  // namespace pathvg::search
