#pragma once

#include <memory>

#include "pathvg/api/commands.h"
#include "pathvg/train/trainer.h"

namespace pathvg {

struct TrainingData {
  Split train;
  Split validation;
};

struct RunStart {
  std::shared_ptr<Model> model;
  RunRecord record;
};

/// For the main rank: a new model, or the one that the output folder's run had reached.
/// Refuses settings or rows that differ from that run's. `given` are the settings that the user chose.
std::unique_ptr<RunStart> start_run(const Json& given, const TrainingData& data, const Runtime& runtime, int ranks);

}  // namespace pathvg
