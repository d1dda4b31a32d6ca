#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "grounding/models/spec.h"
#include "grounding/models/visual_encoder.h"
#include "ml/pipeline/batch.h"

namespace pathvg::grounding {

struct TextFeatures {
  nn::Tokens words;    ///< [B, L, D]
  Tensor phrase = {};  ///< [B, D], in models that sum the text up before they see the image.

  /// Repeats the features of a single text `rows` times, once for each image of a batch.
  [[nodiscard]] TextFeatures repeated(int64_t rows) const;
};

struct Grounding {
  Tensor boxes;           ///< [B, K, 4]: x1, y1, x2, y2 in canvas fractions.
  Tensor logits = {};     ///< [B, K]; undefined where K is 1.
  Tensor prior = {};      ///< [B, K]: the part of the logits that the expression gives by itself.
  Tensor attention = {};  ///< [B, N]: the log of a regression token's attention to each grid position.
  Tensor presence = {};   ///< [B]: the logit that the text is anywhere in the image, from a model that scores that.
};

/// Unweighted scalars, each a mean over the batch's rows.
struct Losses {
  Tensor l1;
  Tensor giou;
  Tensor score;
};

/// A loss that draws a regression token's attention to the grid positions under the row's own box.
Tensor attention_loss(const Grounding& grounding, const pipeline::Targets& targets);

struct Candidate {
  CanvasBox box;
  double score = 1;
};

/// How a model keeps its running averages while it trains.
struct Averaging {
  bool frozen = false;
  /// Adds a tensor up over all ranks, in place.
  std::function<void(Tensor&)> sum_across_ranks = [](Tensor& /*only_rank*/) {};
};

/// The groups of parameters that have learning rates of their own.
enum class ModelPart : uint8_t { backbone, visual_encoder, text_encoder, phrase, head, dense_head };

/// The two encoders that all models share, and the steps that each must add. The image's features
/// never depend on the text, so that many queries can share them.
class Model : public torch::nn::Module {
 public:
  explicit Model(ModelSpec spec);

  [[nodiscard]] const ModelSpec& spec() const { return spec_; }
  void set_trained_texts(text::TrainedTexts texts) { spec_.trained_texts = std::move(texts); }
  void set_thresholds(text::Thresholds thresholds) { spec_.thresholds = std::move(thresholds); }

  /// images: [B, 3, H, W], normalised, channels last.
  virtual ImageFeatures encode_image(const Tensor& images) { return {{}, visual_(images).tokens}; }
  /// The names under which ImageFeatures::to_tensors gives what encode_image returns.
  [[nodiscard]] virtual std::vector<std::string> image_feature_names() const { return {"tokens", "position"}; }
  virtual TextFeatures encode_text(const pipeline::TextIds& text) = 0;
  virtual Grounding ground(const ImageFeatures& image, const TextFeatures& text) = 0;
  Grounding forward(const pipeline::Batch& batch);

  /// By default, it compares the model's single box with the row's own target.
  [[nodiscard]] virtual Losses loss(const Grounding& grounding, const pipeline::Targets& targets) const;
  /// Returns up to `count` boxes for each row, best first. By default, that is the model's single box.
  [[nodiscard]] virtual std::vector<std::vector<Candidate>> rank(const Grounding& grounding, int count) const;
  /// The most boxes of an image that mean anything. By default each has its own confidence, so there is no limit.
  [[nodiscard]] virtual std::optional<int> most_boxes() const { return std::nullopt; }
  /// [B, K]: where the model looks. A row sums to at most 1. By default, it is the regression token's attention.
  [[nodiscard]] virtual Tensor heat(const Grounding& grounding) const { return grounding.attention.exp(); }
  /// Forgets how to score boxes, and keeps the other weights. This suits weights that learned another Scoring.
  virtual void reset_scoring() {}

  [[nodiscard]] encoders::Backbone& backbone() const { return visual_->backbone(); }
  /// The group of the parameter with this name.
  [[nodiscard]] virtual ModelPart part_of(const std::string& parameter) const;
  virtual void set_averaging(const Averaging& /*averaging*/) {}

 protected:
  /// Runs the text encoder on each segment by itself, after cutting the padding that all segments have. Returns [B, S *
  /// text.longest, width].
  nn::Tokens encode_segments(const pipeline::TextIds& text);

  encoders::TextEncoder& text_encoder() { return *text_encoder_; }
  VisualEncoder& visual() { return visual_; }

 private:
  ModelSpec spec_;
  VisualEncoder visual_;
  std::shared_ptr<encoders::TextEncoder> text_encoder_;
};

/// What a kind of model can do. Other code asks these, and never for a model's name.
struct ModelTraits {
  bool has_confidence = false;    ///< It scores its boxes, and can answer that the target is absent.
  bool takes_any_canvas = false;  ///< It has no learned positions, so it runs at another imsize than it was trained at.
  bool takes_any_text_layout = true;  ///< It has no learned position for each token of each sentence.
  int levels = 1;                     ///< How many of the backbone's maps it reads, counted from the coarsest.
};

/// A registry entry: one of the values that --model takes.
struct ModelKind {
  std::string name;
  std::function<std::shared_ptr<Model>(const ModelSpec&)> make;
  ModelTraits traits = {};
};

Registry<ModelKind>& models();

inline const ModelTraits& traits_of(const ModelOptions& options) { return models().at(options.model).traits; }

// Checkpoints store the two encoders' tensors under these names, whatever their kinds.
inline constexpr const char* visual_prefix = "visual.";
inline constexpr const char* backbone_prefix = "visual.backbone.";
inline constexpr const char* text_encoder_prefix = "bert.";

/// The model that the spec names, with random weights, on the CPU.
std::shared_ptr<Model> make_model(const ModelSpec& spec);

}  // namespace pathvg::grounding
