#include "grounding/models/model.h"

#include "grounding/models/box_losses.h"
#include "grounding/models/grid_targets.h"
#include "ml/encoders/vit_backbone.h"

namespace pathvg::grounding {

TextFeatures TextFeatures::repeated(int64_t rows) const {
  return {{words.values.expand({rows, -1, -1}), words.mask.expand({rows, -1})},
          phrase.defined() ? phrase.expand({rows, -1}) : phrase};
}

Tensor attention_loss(const Grounding& grounding, const pipeline::Targets& targets) {
  const pipeline::Targets own{targets.boxes.narrow(1, 0, 1), targets.valid.narrow(1, 0, 1)};
  return divergence(target_weights(own, grounding.attention.size(1)).squeeze(1), grounding.attention);
}

Model::Model(ModelSpec spec)
    : spec_(std::move(spec)),
      visual_(register_module("visual", VisualEncoder(spec_))),
      text_encoder_(register_module(
          "bert",
          encoders::text_encoders().at(spec_.text_encoder.kind).make(spec_.text_encoder, spec_.options.dropout))) {}

ModelPart Model::part_of(const std::string& parameter) const {
  // The pyramid over a foundation encoder has no pretrained weights, so it learns as the head does.
  if (parameter.starts_with(std::string(backbone_prefix) + encoders::pyramid_prefix)) return ModelPart::head;
  if (parameter.starts_with(backbone_prefix)) return ModelPart::backbone;
  if (parameter.starts_with(visual_prefix)) return ModelPart::visual_encoder;
  return parameter.starts_with(text_encoder_prefix) ? ModelPart::text_encoder : ModelPart::head;
}

Grounding Model::forward(const pipeline::Batch& batch) {
  // The order of the encoders matters, because the backward pass runs them in reverse. On a CPU the text goes first, so
  // that BERT's large gradients reuse the memory that the backbone's maps have freed. On GPUs it goes last, so that
  // those gradients travel between the ranks while the backbone's are computed.
  const bool text_first = batch.images.is_cpu();
  const TextFeatures text = text_first ? encode_text(batch.text) : TextFeatures();
  const ImageFeatures image = encode_image(batch.normalized_images()).for_rows(batch.image_of_row);
  return ground(image, text_first ? text : encode_text(batch.text));
}

Losses Model::loss(const Grounding& grounding, const pipeline::Targets& targets) const {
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

nn::Tokens Model::encode_segments(const pipeline::TextIds& text) {
  const nn::Tokens segments = text_encoder_->forward(text.ids.narrow(2, 0, text.longest).flatten(0, 1));
  const int64_t rows = text.ids.size(0);
  return {segments.values.reshape({rows, -1, segments.values.size(2)}), segments.mask.reshape({rows, -1})};
}

}  // namespace pathvg::grounding
