#pragma once

#include <vector>

#include "pathvg/infer/prediction.h"
#include "pathvg/models/model.h"
#include "pathvg/nn/runtime.h"

namespace pathvg {

/// The one path from a batch to boxes, which validation, eval and Predictor share.
class Inference {
 public:
  /// Takes the model out of training mode. It must be on the runtime's device, and outlive this.
  Inference(Model& model, const Runtime& runtime);

  [[nodiscard]] Batch collate(std::span<const Sample> samples) const { return collator_(samples); }
  /// Up to `count` boxes for each text of the batch.
  [[nodiscard]] std::vector<Prediction> run(const Batch& batch, int count) const;
  [[nodiscard]] const ModelSpec& spec() const { return model_->spec(); }
  [[nodiscard]] const Runtime& runtime() const { return runtime_; }

 private:
  Model* model_;
  Runtime runtime_;
  Collator collator_;
};

}  // namespace pathvg
