#pragma once

#include <vector>

#include "grounding/models/model.h"
#include "ml/device/runtime.h"
#include "pathvg/infer/predictor.h"

namespace pathvg::infer {

/// Enough boxes for one text in all but the most crowded images, which then take longer.
inline constexpr int usual_boxes = 1000;

/// The one path from a batch to boxes, which validation, eval, Predictor and search share. The caller holds a
/// RuntimeScope.
class Inference {
 public:
  /// Takes the model out of training mode. The model must be on the runtime's device, and must outlive this object.
  Inference(grounding::Model& model, const device::Runtime& runtime);

  [[nodiscard]] pipeline::Batch collate(std::span<const pipeline::Sample> samples) const { return collator_(samples); }
  /// Up to `count` boxes for each text of the batch.
  [[nodiscard]] std::vector<Prediction> run(const pipeline::Batch& batch, int count) const;
  // The steps of run(), for callers that use one image or one text many times.
  [[nodiscard]] grounding::ImageFeatures encode_images(const pipeline::Batch& batch) const;
  [[nodiscard]] grounding::TextFeatures encode_texts(const pipeline::TextIds& text) const;
  /// If more than `count` boxes score `all_from` or more, they are all given.
  [[nodiscard]] std::vector<Prediction> ground(const grounding::ImageFeatures& image,
                                               const grounding::TextFeatures& text,
                                               std::span<const pipeline::Placement> placements, int count,
                                               double all_from = HUGE_VAL) const;

  /// A query without knowledge takes it from the model's glossary. Refuses a text that is empty, is not UTF-8, or is
  /// none of the classes that the model was taught.
  [[nodiscard]] grounding::TextFeatures encode_queries(std::span<const Query> queries) const;

  [[nodiscard]] const pipeline::Collator& collator() const { return collator_; }
  [[nodiscard]] const grounding::Model& model() const { return *model_; }
  [[nodiscard]] const grounding::ModelSpec& spec() const { return model_->spec(); }
  [[nodiscard]] const device::Runtime& runtime() const { return runtime_; }

 private:
  grounding::Model* model_;
  device::Runtime runtime_;
  pipeline::Collator collator_;
};

}  // namespace pathvg::infer
