#pragma once

#include <functional>
#include <memory>

#include "pathvg/datasets/split.h"
#include "pathvg/dist/group.h"
#include "pathvg/dist/options.h"
#include "pathvg/infer/inference.h"

namespace pathvg {

// Running one model on several ranks.

/// Chooses this rank's device, and connects the group over it.
Runtime start_rank(const RuntimeOptions& hardware, const Group& group);

/// The main rank's model, on every rank's device. The others pass null.
std::shared_ptr<Model> share_model(std::shared_ptr<Model> model, const Group& group, const Runtime& runtime);

/// The best box for each row, on every rank. The ranks take turns at whole batches, so that a row's result does
/// not depend on their number. All call `between_batches` equally often.
std::vector<ScoredBox> predict_split(
    const Inference& inference, const Split& split, int batch_size, const Group& group,
    const std::function<void()>& between_batches = [] {});

/// Warns where a split's knowledge differs from what a model was trained with, and fills in from its glossary.
void match_knowledge(Split& split, const ModelSpec& spec);

}  // namespace pathvg
