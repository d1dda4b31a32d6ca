#pragma once

#include <functional>
#include <memory>

#include "base/core/observer.h"
#include "data/splits/split.h"
#include "grounding/infer/inference.h"
#include "ml/dist/group.h"

namespace pathvg::infer {

// Running one model on several ranks.

/// Gives every rank a model of the main rank's spec, on its own device. The other ranks pass null, and get a model
/// whose weights are uninitialised. Every rank must call it.
std::shared_ptr<grounding::Model> share_architecture(std::shared_ptr<grounding::Model> model, const dist::Group& group,
                                                     const device::Runtime& runtime);

/// Gives every rank a copy of the main rank's model, weights included, on its own device. The other ranks pass null.
std::shared_ptr<grounding::Model> share_model(std::shared_ptr<grounding::Model> model, const dist::Group& group,
                                              const device::Runtime& runtime);

/// Returns each row's boxes, best first, on every rank: the best, and up to `count` - 1 more that are not hopeless. The
/// ranks take whole batches in turn, so that a row's result does not depend on the number of ranks. Every rank calls
/// `between_batches` equally often.
std::vector<std::vector<ScoredBox>> predict_split(const Inference& inference, const datasets::Split& split, int count,
                                                  int batch_size, const dist::Group& group,
                                                  const std::function<void()>& between_batches = stop_if_asked);

/// Warns where a split's knowledge differs from what a model was trained with, and fills in from its glossary.
void match_knowledge(datasets::Split& split, const grounding::ModelSpec& spec);

}  // namespace pathvg::infer
