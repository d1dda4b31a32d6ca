#pragma once

#include "pathvg/grounding/box_regressor.h"
#include "pathvg/grounding/model.h"

namespace pathvg {

/// The PathVG paper's model, built from its figure: the expression and its knowledge are encoded apart and
/// fused, and a regression token then reads them together with the image.
class PKNet : public Model {
 public:
  explicit PKNet(const ModelSpec& spec);

  TextFeatures encode_text(const TextIds& text) override;
  Grounding ground(const ImageFeatures& image, const TextFeatures& text) override;

 private:
  Encoder knowledge_fusion_;
  Linear word_projection_;
  Linear cell_projection_;
  BoxRegressor regressor_;
};

}  // namespace pathvg
