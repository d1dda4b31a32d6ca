#include "dense.h"

#include <torch/nn/init.h>

#include <cmath>

#include "pathvg/grounding/box_losses.h"
#include "pathvg/grounding/grid_targets.h"
#include "pathvg/grounding/suppression.h"
#include "pathvg/device/runtime.h"

namespace pathvg {
namespace {

/// [B, H * W, C] to [B, C, H, W], channels last.
Tensor as_map(const Tensor& cells, int64_t height) { return cells.unflatten(1, {height, -1}).permute({0, 3, 1, 2}); }

}  // namespace

RefinerImpl::RefinerImpl(int64_t map_channels, const ModelOptions& options)
    : lateral_(register_module("lateral", ConvNorm(ConvShape{map_channels, options.head_dim}, Norm::group))),
      modulation_(register_module("modulation", Linear(options.hidden_dim, 2 * options.head_dim))),
      coordinates_(register_module("coordinates", Linear(2, options.head_dim))),
      blend_(register_module("blend", ConvNorm(ConvShape{options.head_dim, options.head_dim, 3}, Norm::group))) {}

Tensor RefinerImpl::forward(const Tensor& coarse, const Tensor& map, const Tensor& phrase) {
  const Tensor centres = cell_centres(map.size(2), map.size(3), coordinates_->weight().options());
  const Tensor place = as_map(coordinates_(2 * centres - 1).unsqueeze(0), map.size(2));
  const Tensor joined = map + at::upsample_nearest2d(coarse, {map.size(2), map.size(3)}) + place;
  const auto gain_and_shift = modulation_(phrase).unsqueeze(2).unsqueeze(3).chunk(2, 1);
  return blend_->rectified((joined * (1 + gain_and_shift[0]) + gain_and_shift[1]).relu());
}

Dense::Dense(const ModelSpec& spec)
    : Model(spec),
      word_projection_(register_module("word_projection", Linear(spec.bert.width, spec.options.hidden_dim))),
      fusion_(register_module("fusion", Encoder(spec.encoder(spec.options.fusion_layers)))),
      narrowing_(register_module("narrowing", Linear(spec.options.hidden_dim, spec.options.head_dim))),
      to_stride16_(register_module("to_stride16", Refiner(visual()->channels(16), spec.options))),
      to_stride8_(register_module("to_stride8", Refiner(visual()->channels(8), spec.options))),
      tower_(
          register_module("tower", ConvNorm(ConvShape{spec.options.head_dim, spec.options.head_dim, 3}, Norm::group))),
      proposal_(register_module("proposal", Linear(spec.options.head_dim, 5, Bias::zero))),
      prior_(register_module("prior", Linear(spec.options.hidden_dim, 4, Bias::zero))) {
  torch::nn::init::zeros_(prior_->weight());
  torch::nn::init::normal_(proposal_->weight(), 0, 0.01);
}

ImageFeatures Dense::encode_image(const Tensor& images) {
  const auto [maps, tokens] = visual()(images);
  return {{to_stride8_->narrow_map(maps.stride8), to_stride16_->narrow_map(maps.stride16), {}}, tokens};
}

TextFeatures Dense::encode_text(const TextIds& text) {
  const Tokens encoded = encode_segments(text);
  const Tensor words = full_precision(word_projection_(encoded.values));
  const Tensor real = encoded.real.unsqueeze(2);
  return {{words, encoded.real}, (words * real).sum(1) / real.sum(1)};
}

Grounding Dense::ground(const ImageFeatures& image, const TextFeatures& text) {
  const int64_t cells = image.tokens.values.size(1);
  const Tensor fused = fusion_(Tokens{
      at::cat({image.tokens.values, text.words.values}, 1), at::constant_pad_nd(text.words.real, {cells, 0}, true),
      at::constant_pad_nd(image.tokens.position, {0, 0, 0, text.words.values.size(1)})});
  const Tensor phrase = text.phrase + fused.select(1, cells);
  const Tensor stride32 = as_map(narrowing_(fused.narrow(1, 0, cells)), image.maps.stride16.size(2) / 2);
  const Tensor stride16 = to_stride16_(stride32, image.maps.stride16, phrase);
  const Tensor stride8 = to_stride8_(stride16, image.maps.stride8, phrase);
  return propose(tower_->rectified(stride8), text.words);
}

/// [B, K]: the log of how much likelier than by chance the expression makes each cell, a quadratic in x and in y.
/// The rest of the model learns position words only from images with rival targets; this learns them from every row.
Tensor Dense::place_prior(const Tokens& words, int64_t side) {
  constexpr double gain = 4;  // A sharp prior needs large factors, which Adam would take long to reach.
  const int64_t length = words.values.size(1) / spec().input.segments();
  const Tensor real = words.real.narrow(1, 0, length).unsqueeze(2).to(words.values.scalar_type());
  const Tensor factors = gain * prior_((words.values.narrow(1, 0, length) * real).sum(1) / real.sum(1).sqrt());
  const Tensor place = 2 * cell_centres(side, side, factors.options()) - 1;
  return factors.mm(at::cat({place, place.square()}, 1).t()).log_softmax(1) + 2 * std::log(side);
}

/// cells: [B, C, H, W]. Distances are counted in cells, so that they hold on a canvas of any size.
Grounding Dense::propose(const Tensor& cells, const Tokens& words) {
  constexpr double typical_reach = 3;
  const Autocast off(cells.device(), false);
  const Tensor raw = proposal_(full_precision(cells).flatten(2).transpose(1, 2));  // [B, K, 5]
  const Tensor reach = raw.narrow(2, 1, 4).clamp_max(6).exp() * (typical_reach / static_cast<double>(cells.size(3)));
  const Tensor centres = cell_centres(cells.size(2), cells.size(3), raw.options());
  const Tensor prior = place_prior(words, cells.size(3));
  return {at::cat({centres - reach.narrow(2, 0, 2), centres + reach.narrow(2, 2, 2)}, 2), raw.select(2, 0) + prior,
          prior};
}

Losses Dense::loss(const Grounding& grounding, const Targets& targets) const {
  const Tensor weights = cell_weights(targets, grounding.logits.size(1));
  const Tensor boxes = grounding.boxes.unsqueeze(1);
  const Tensor wanted = targets.boxes.unsqueeze(2);
  const auto weighted = [&](const Tensor& losses) { return (weights * losses).sum({1, 2}).mean(); };

  const Tensor on_cells = weights.sum(1);
  const Tensor shares = at::cat({(1 - on_cells.sum(1, true)).clamp_min(0), on_cells}, 1);
  const Tensor score = divergence(shares, grounding.log_shares()) +
                       divergence(on_cells, grounding.prior - std::log(grounding.prior.size(1)));
  return {weighted(box_l1(boxes, wanted)), weighted(giou_loss(boxes, wanted)), score};
}

std::vector<std::vector<Candidate>> Dense::rank(const Grounding& grounding, int count) const {
  const Tensor boxes = grounding.boxes.to(at::kCPU, at::kDouble);
  const Tensor logits = grounding.logits.to(at::kCPU, at::kDouble);
  std::vector<std::vector<Candidate>> ranked;
  for (int64_t row = 0; row < boxes.size(0); ++row) ranked.push_back(merge_proposals(boxes[row], logits[row], count));
  return ranked;
}

}  // namespace pathvg
