#pragma once

#include "grounding/models/box_regressor.h"
#include "grounding/models/model.h"

namespace pathvg::grounding {

/// The PathVG paper's model, built from its figure: the expression and its knowledge are encoded apart and
/// fused, and a regression token then reads them together with the image.
class PKNet : public Model {
 public:
  explicit PKNet(const ModelSpec& spec);

  TextFeatures encode_text(const pipeline::TextIds& text) override;
  Grounding ground(const ImageFeatures& image, const TextFeatures& text) override;

 private:
  nn::Encoder knowledge_fusion_;
  nn::Linear word_projection_;
  nn::Linear grid_projection_;
  BoxRegressor regressor_;
};

}  // namespace pathvg::grounding
