#include "pathvg/grounding/model.h"

#include "pathvg/grounding/box_losses.h"
#include "pathvg/grounding/grid_targets.h"

namespace pathvg {

Tensor Grounding::log_shares() const { return at::constant_pad_nd(logits, {1, 0}).log_softmax(1); }

TextFeatures TextFeatures::repeated(int64_t rows) const {
  return {{words.values.expand({rows, -1, -1}), words.real.expand({rows, -1})},
          phrase.defined() ? phrase.expand({rows, -1}) : phrase};
}

Tensor attention_loss(const Grounding& grounding, const Targets& targets) {
  const Targets own{targets.boxes.narrow(1, 0, 1), targets.valid.narrow(1, 0, 1)};
  return divergence(cell_weights(own, grounding.attention.size(1)).squeeze(1), grounding.attention);
}

Model::Model(ModelSpec spec)
    : spec_(std::move(spec)),
      visual_(register_module("visual", VisualEncoder(spec_))),
      bert_(register_module("bert", Bert(spec_.bert, spec_.options.dropout))) {}

Grounding Model::forward(const Batch& batch) {
  // The backward pass takes the encoders in the opposite order. On a CPU, BERT's large gradients then fit into the
  // memory that the ResNet's maps leave. On GPUs, they travel between the ranks while the ResNet's are computed.
  const bool text_first = batch.images.is_cpu();
  const TextFeatures text = text_first ? encode_text(batch.text) : TextFeatures();
  const ImageFeatures image = encode_image(batch.normalized_images()).for_rows(batch.image_of_row);
  return ground(image, text_first ? text : encode_text(batch.text));
}

Losses Model::loss(const Grounding& grounding, const Targets& targets) const {
  const Tensor box = grounding.boxes.select(1, 0);
  const Tensor target = targets.boxes.select(1, 0);
  return {box_l1(box, target).mean(), giou_loss(box, target).mean(), at::zeros({}, box.options())};
}

std::vector<std::vector<Candidate>> Model::rank(const Grounding& grounding, int /*count*/) const {
  const Tensor boxes = grounding.boxes.to(at::kCPU, at::kDouble);
  const auto rows = boxes.accessor<double, 3>();
  std::vector<std::vector<Candidate>> ranked;
  for (int64_t row = 0; row < rows.size(0); ++row) {
    const auto box = rows[row][0];
    ranked.push_back({{{box[0], box[1], box[2], box[3]}}});
  }
  return ranked;
}

Tokens Model::encode_segments(const TextIds& text) {
  const Tokens segments = bert_(text.ids.narrow(2, 0, text.longest).flatten(0, 1));
  const int64_t rows = text.ids.size(0);
  return {segments.values.reshape({rows, -1, segments.values.size(2)}), segments.real.reshape({rows, -1})};
}

}  // namespace pathvg
