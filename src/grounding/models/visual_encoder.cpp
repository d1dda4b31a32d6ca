#include "grounding/models/visual_encoder.h"

#include "grounding/models/model.h"

namespace pathvg::grounding {
ImageFeatures ImageFeatures::for_rows(const Tensor& image_of_row) const {
  if (!image_of_row.defined()) return *this;
  const auto pick = [&](const Tensor& x) {
    if (x.size(0) > 1) return x.index_select(0, image_of_row);
    auto sizes = x.sizes().vec();
    sizes[0] = image_of_row.size(0);
    return x.expand(sizes);
  };
  ImageFeatures rows{{{}, maps.summary.defined() ? pick(maps.summary) : maps.summary},
                     {pick(tokens.values), {}, tokens.position}};
  // The rows are picked in [B, H, W, C] order, so that the result stays channels last.
  for (const Tensor& map : maps.levels)
    rows.maps.levels.push_back(pick(map.permute({0, 2, 3, 1})).permute({0, 3, 1, 2}));
  return rows;
}

// Stored features name the maps by a ResNet's strides from 8 on, and hold them channels last.
TensorMap ImageFeatures::to_tensors() const {
  TensorMap tensors{{"tokens", tokens.values}, {"position", tokens.position.expand_as(tokens.values)}};
  for (size_t level = 0; level < maps.levels.size(); ++level)
    tensors["stride" + std::to_string(8 << level)] = maps.levels[level].permute({0, 2, 3, 1});
  if (maps.summary.defined()) tensors["summary"] = maps.summary;
  return tensors;
}

ImageFeatures ImageFeatures::from_tensors(const TensorMap& tensors) {
  ImageFeatures features{{}, {.values = tensors.at("tokens"), .position = tensors.at("position").narrow(0, 0, 1)}};
  for (int stride = 8; tensors.contains("stride" + std::to_string(stride)); stride *= 2)
    features.maps.levels.push_back(tensors.at("stride" + std::to_string(stride)).permute({0, 3, 1, 2}));
  if (tensors.contains("summary")) features.maps.summary = tensors.at("summary");
  return features;
}

VisualEncoderImpl::VisualEncoderImpl(const ModelSpec& spec)
    : backbone_(
          register_module("backbone", spec.backbone_kind().make({spec.options.backbone_width, spec.pretrained_backbone,
                                                                 traits_of(spec.options).levels}))),
      projection_(
          register_module("projection", nn::Linear(backbone_->levels().back().channels, spec.options.hidden_dim))),
      encoder_(register_module("encoder", nn::Encoder(spec.encoder(spec.options.enc_layers)))) {}

ImageFeatures VisualEncoderImpl::forward(const Tensor& images) {
  const encoders::FeatureMaps maps = backbone_->forward(images);
  const Tensor& coarse = maps.levels.back();
  const Tensor tokens = projection_(coarse.flatten(2).transpose(1, 2)).to(images.scalar_type());
  const Tensor position = nn::sine_positions(coarse.size(2), coarse.size(3), tokens.size(2), tokens.options());
  return {maps, {encoder_(nn::Tokens{tokens, {}, position}), {}, position}};
}

}  // namespace pathvg::grounding
