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
  // The rows are picked in [B, H, W, C] order, so that the result stays channels last.
  const auto pick_map = [&](const Tensor& map) {
    return map.defined() ? pick(map.permute({0, 2, 3, 1})).permute({0, 3, 1, 2}) : map;
  };
  return {{pick_map(maps.fine), pick_map(maps.middle), pick_map(maps.coarse),
           maps.summary.defined() ? pick(maps.summary) : maps.summary},
          {pick(tokens.values), {}, tokens.position}};
}

// Stored features name the maps by a ResNet's strides, and hold them channels last.

TensorMap ImageFeatures::to_tensors() const {
  TensorMap tensors{{"tokens", tokens.values}, {"position", tokens.position.expand_as(tokens.values)}};
  for (const auto& [name, map] :
       {std::pair{"stride8", maps.fine}, {"stride16", maps.middle}, {"stride32", maps.coarse}}) {
    if (map.defined()) tensors[name] = map.permute({0, 2, 3, 1});
  }
  if (maps.summary.defined()) tensors["summary"] = maps.summary;
  return tensors;
}

ImageFeatures ImageFeatures::from_tensors(const TensorMap& tensors) {
  const auto map = [&](const char* name) {
    return tensors.contains(name) ? tensors.at(name).permute({0, 3, 1, 2}) : Tensor();
  };
  return {.maps = {map("stride8"), map("stride16"), map("stride32"),
                   tensors.contains("summary") ? tensors.at("summary") : Tensor()},
          .tokens = {.values = tensors.at("tokens"), .position = tensors.at("position").narrow(0, 0, 1)}};
}

VisualEncoderImpl::VisualEncoderImpl(const ModelSpec& spec)
    : backbone_(
          register_module("backbone", spec.backbone_kind().make({spec.options.backbone_width, spec.pretrained_backbone,
                                                                 traits_of(spec.options).reads_finer_maps}))),
      projection_(register_module("projection", nn::Linear(backbone_->channels().coarse, spec.options.hidden_dim))),
      encoder_(register_module("encoder", nn::Encoder(spec.encoder(spec.options.enc_layers)))) {}

ImageFeatures VisualEncoderImpl::forward(const Tensor& images) {
  const encoders::FeatureMaps maps = backbone_->forward(images);
  const Tensor tokens = projection_(maps.coarse.flatten(2).transpose(1, 2)).to(images.scalar_type());
  const Tensor position =
      nn::sine_positions(maps.coarse.size(2), maps.coarse.size(3), tokens.size(2), tokens.options());
  return {maps, {encoder_(nn::Tokens{tokens, {}, position}), {}, position}};
}

}  // namespace pathvg::grounding
