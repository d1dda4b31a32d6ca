#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "pathvg/pipeline/batch.h"
#include "pathvg/grounding/spec.h"
#include "pathvg/grounding/visual_encoder.h"

namespace pathvg {

struct TextFeatures {
  Tokens words;        ///< [B, L, D]
  Tensor phrase = {};  ///< [B, D], in models that sum the text up before they see the image.

  /// Those of one text, for each of `rows` images.
  [[nodiscard]] TextFeatures repeated(int64_t rows) const;
};

struct Grounding {
  Tensor boxes;           ///< [B, K, 4]: x1, y1, x2, y2 in canvas fractions.
  Tensor logits = {};     ///< [B, K]; undefined where K is 1.
  Tensor prior = {};      ///< [B, K]: the part of the logits that the expression gives by itself.
  Tensor attention = {};  ///< [B, N]: the log of the share of a regression token's attention that each cell gets.

  /// [B, 1 + K]: the log of the share that "nothing here" gets, then of each box's.
  [[nodiscard]] Tensor log_shares() const;
};

/// Unweighted scalars, each a mean over the batch's rows.
struct Losses {
  Tensor l1;
  Tensor giou;
  Tensor score;
};

/// Draws a regression token's attention to the cells under the row's own box.
Tensor attention_loss(const Grounding& grounding, const Targets& targets);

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

/// The two encoders that all models share, and the steps that each must add. The image's features
/// never depend on the text, so that many queries can share them.
class Model : public torch::nn::Module {
 public:
  explicit Model(ModelSpec spec);

  [[nodiscard]] const ModelSpec& spec() const { return spec_; }

  virtual ImageFeatures encode_image(const Tensor& images) { return {{}, visual_(images).tokens}; }
  virtual TextFeatures encode_text(const TextIds& text) = 0;
  virtual Grounding ground(const ImageFeatures& image, const TextFeatures& text) = 0;
  Grounding forward(const Batch& batch);

  /// By default, of the one box against the row's own target.
  [[nodiscard]] virtual Losses loss(const Grounding& grounding, const Targets& targets) const;
  /// For each row up to `count` boxes, best first. By default, the one box.
  [[nodiscard]] virtual std::vector<std::vector<Candidate>> rank(const Grounding& grounding, int count) const;

  virtual void set_averaging(const Averaging& /*averaging*/) {}

 protected:
  /// The text encoder on each segment by itself, without the padding that all share: [B, S * longest, width].
  Tokens encode_segments(const TextIds& text);

  Bert& bert() { return bert_; }
  VisualEncoder& visual() { return visual_; }

 private:
  ModelSpec spec_;
  VisualEncoder visual_;
  Bert bert_;
};

/// The model that the spec names, with random weights, on the CPU.
std::shared_ptr<Model> make_model(const ModelSpec& spec);

}  // namespace pathvg
