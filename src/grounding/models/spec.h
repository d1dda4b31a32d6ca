#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/text/glossary.h"
#include "base/text/trained_texts.h"
#include "grounding/models/options.h"
#include "ml/encoders/backbone.h"
#include "ml/encoders/text_encoder.h"
#include "ml/encoders/vit_options.h"
#include "ml/pipeline/batch.h"
#include "ml/pipeline/options.h"
#include "ml/tensors/safetensors.h"

namespace pathvg::grounding {

/// How a model with a confidence scores its grid positions.
enum class Scoring : uint8_t {
  per_position,  ///< Each position has its own probability, which estimates its box's IoU with a target.
  softmax,       ///< The positions share one probability between them, as in checkpoints of version 1.
};

/// Everything that defines a model, except its weights.
struct ModelSpec {
  ModelOptions options;
  pipeline::InputOptions input;
  encoders::TextEncoderOptions text_encoder;
  std::shared_ptr<const text::Tokenizer> tokenizer;
  image::ColourStatistics colours = {};  ///< What the backbone's input is normalised with.
  bool pretrained_backbone = true;
  bool trained_with_knowledge = false;
  text::Glossary glossary = {};             ///< Learned from the training split.
  std::vector<double> fields_of_view = {};  ///< The training images' widths in microns, where their rows gave a scale.
  Scoring scoring = Scoring::per_position;
  text::TrainedTexts trained_texts = {};
  text::Thresholds thresholds = {};              ///< Fitted at the latest validation.
  std::optional<encoders::VitOptions> vit = {};  ///< The foundation encoder's architecture, if there is one.
  bool scores_presence = false;  ///< Whether a dense model also judges if the text is in the image as a whole.

  [[nodiscard]] encoders::BackboneKind backbone_kind() const;
  /// Whether the model gives any number of boxes, each with a confidence of its own.
  [[nodiscard]] bool scores_each_position() const;
  [[nodiscard]] std::optional<text::Threshold> threshold_fitted_for(std::string_view text) const;
  /// The least confidence at which a box counts as found: the fitted threshold, or a default if there is none.
  [[nodiscard]] double threshold_for(std::string_view text) const;
  /// Refuses sizes that do not fit together.
  void check() const;
  /// The sizes of one of the model's transformers, with that many layers.
  [[nodiscard]] nn::EncoderOptions encoder(int layers) const;
  /// How many positions of the backbone's coarse map lie along a side of the canvas.
  [[nodiscard]] int64_t grid_side() const;
  /// Makes this model's batches. `floats` gives the device and the type. The spec must outlive the collator.
  [[nodiscard]] pipeline::Collator collator(const at::TensorOptions& floats) const {
    return {*tokenizer, input, colours, floats};
  }
};

tensors::Metadata spec_to_metadata(const ModelSpec& spec);
ModelSpec spec_from_metadata(const tensors::Metadata& metadata);

}  // namespace pathvg::grounding
