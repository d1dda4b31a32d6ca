#include "pathvg/grounding/visual_encoder.h"

namespace pathvg {
namespace {

ResNetOptions backbone_options(const ModelSpec& spec) {
  const int depth = std::stoi(spec.options.backbone.substr(std::string_view("resnet").size()));
  return {depth, spec.options.backbone_width, spec.pretrained_backbone ? Norm::frozen_batch : Norm::group};
}

}  // namespace

ImageFeatures ImageFeatures::for_rows(const Tensor& image_of_row) const {
  if (!image_of_row.defined()) return *this;
  const auto pick = [&](const Tensor& x) {
    if (x.size(0) > 1) return x.index_select(0, image_of_row);
    auto sizes = x.sizes().vec();
    sizes[0] = image_of_row.size(0);
    return x.expand(sizes);
  };
  const auto pick_map = [&](const Tensor& map) {
    return map.defined() ? pick(map.permute({0, 2, 3, 1})).permute({0, 3, 1, 2}) : map;
  };
  return {{pick_map(maps.stride8), pick_map(maps.stride16), pick_map(maps.stride32)},
          {pick(tokens.values), {}, tokens.position}};
}

VisualEncoderImpl::VisualEncoderImpl(const ModelSpec& spec)
    : backbone_(register_module("backbone", ResNet(backbone_options(spec)))),
      projection_(register_module("projection", Linear(backbone_->channels(32), spec.options.hidden_dim))),
      encoder_(register_module("encoder", Encoder(spec.encoder(spec.options.enc_layers)))) {}

ImageFeatures VisualEncoderImpl::forward(const Tensor& images) {
  const Pyramid maps = backbone_(images);
  const Tensor cells = projection_(maps.stride32.flatten(2).transpose(1, 2)).to(images.scalar_type());
  const Tensor position = sine_positions(maps.stride32.size(2), maps.stride32.size(3), cells.size(2), cells.options());
  return {maps, {encoder_(Tokens{cells, {}, position}), {}, position}};
}

}  // namespace pathvg
