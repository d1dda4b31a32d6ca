#pragma once

#include <vector>

#include "pathvg/infer/predictor.h"
#include "pathvg/grounding/model.h"
#include "pathvg/device/runtime.h"

namespace pathvg {

/// The one path from a batch to boxes, which validation, eval, Predictor and search share.
class Inference {
 public:
  /// Takes the model out of training mode. It must be on the runtime's device, and outlive this.
  Inference(Model& model, const Runtime& runtime);

  [[nodiscard]] Batch collate(std::span<const Sample> samples) const { return collator_(samples); }
  /// Up to `count` boxes for each text of the batch.
  [[nodiscard]] std::vector<Prediction> run(const Batch& batch, int count) const;
  // The steps of run(), for callers that use one image or one text many times.
  [[nodiscard]] ImageFeatures encode_images(const Batch& batch) const;
  [[nodiscard]] TextFeatures encode_texts(const TextIds& text) const;
  [[nodiscard]] std::vector<Prediction> ground(const ImageFeatures& image, const TextFeatures& text,
                                               std::span<const Placement> placements, int count) const;

  /// A query without knowledge takes it from the model's glossary. Refuses one that is empty or not UTF-8.
  [[nodiscard]] TextFeatures encode_queries(std::span<const Query> queries) const;

  [[nodiscard]] const ModelSpec& spec() const { return model_->spec(); }
  [[nodiscard]] const Runtime& runtime() const { return runtime_; }

 private:
  Model* model_;
  Runtime runtime_;
  Collator collator_;
};

}  // namespace pathvg
