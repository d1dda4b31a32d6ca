#include "grounding/models/dense.h"

#include <torch/nn/init.h>

#include <cmath>

#include "grounding/models/detection_loss.h"
#include "grounding/models/grid_targets.h"
#include "grounding/models/suppression.h"
#include "ml/device/autocast.h"

namespace pathvg::grounding {
namespace {

/// Reshapes tokens [B, H * W, C] to a map [B, C, H, W], channels last.
Tensor as_map(const Tensor& tokens, int64_t height) { return tokens.unflatten(1, {height, -1}).permute({0, 3, 1, 2}); }

}  // namespace

RefinerImpl::RefinerImpl(int64_t map_channels, const ModelOptions& options)
    : lateral_(
          register_module("lateral", nn::ConvNorm(nn::ConvShape{map_channels, options.head_dim}, nn::Norm::group))),
      modulation_(register_module("modulation", nn::Linear(options.hidden_dim, 2 * options.head_dim))),
      coordinates_(register_module("coordinates", nn::Linear(2, options.head_dim))),
      blend_(register_module("blend",
                             nn::ConvNorm(nn::ConvShape{options.head_dim, options.head_dim, 3}, nn::Norm::group))) {}

Tensor RefinerImpl::forward(const Tensor& coarse, const Tensor& map, const Tensor& phrase) {
  const Tensor centres = grid_centres(map.size(2), map.size(3), coordinates_->weight().options());
  const Tensor place = as_map(coordinates_(2 * centres - 1).unsqueeze(0), map.size(2));
  const Tensor joined = map + at::upsample_nearest2d(coarse, {map.size(2), map.size(3)}) + place;
  const auto gain_and_shift = modulation_(phrase).unsqueeze(2).unsqueeze(3).chunk(2, 1);
  return blend_->forward_relu((joined * (1 + gain_and_shift[0]) + gain_and_shift[1]).relu());
}

PresenceImpl::PresenceImpl(int64_t summary_width, int64_t phrase_width)
    : of_image_(register_module("of_image", nn::Linear(summary_width, phrase_width))),
      of_text_(register_module("of_text", nn::Linear(phrase_width, phrase_width))) {}

Tensor PresenceImpl::forward(const Tensor& summary, const Tensor& phrase) {
  return device::full_precision(of_image_(summary) * of_text_(phrase)).sum(1) / std::sqrt(phrase.size(1));
}

Dense::Dense(const ModelSpec& spec)
    : Model(spec),
      word_projection_(
          register_module("word_projection", nn::Linear(spec.text_encoder.width, spec.options.hidden_dim))),
      fusion_(register_module("fusion", nn::Encoder(spec.encoder(spec.options.fusion_layers)))),
      narrowing_(register_module("narrowing", nn::Linear(spec.options.hidden_dim, spec.options.head_dim))),
      to_middle_(register_module("to_stride16", Refiner(backbone().levels().at(1).channels, spec.options))),
      to_fine_(register_module("to_stride8", Refiner(backbone().levels().at(0).channels, spec.options))),
      tower_(register_module(
          "tower", nn::ConvNorm(nn::ConvShape{spec.options.head_dim, spec.options.head_dim, 3}, nn::Norm::group))),
      proposal_(register_module("proposal", nn::Linear(spec.options.head_dim, 5, nn::Bias::zero))),
      prior_(register_module("prior", nn::Linear(spec.options.hidden_dim, 4, nn::Bias::zero))) {
  torch::nn::init::zeros_(prior_->weight());
  torch::nn::init::normal_(proposal_->weight(), 0, 0.01);
  Dense::reset_scoring();
  if (spec.scores_presence)
    presence_ = register_module("presence", Presence(backbone().summary_width(), spec.options.hidden_dim));
}

void Dense::reset_scoring() {
  // Nearly all positions are background. Starting every confidence at 0.01 keeps them from swamping the first steps.
  constexpr double first_logit = -4.6;
  const at::NoGradGuard no_gradients;
  proposal_->weight()[0].normal_(0, 0.01);
  proposal_->bias()[0].fill_(first_logit);
}

ModelPart Dense::part_of(const std::string& parameter) const {
  for (const char* prefix : {"narrowing.", "to_stride", "tower.", "proposal."}) {
    if (parameter.starts_with(prefix)) return ModelPart::dense_head;
  }
  return Model::part_of(parameter);
}

std::vector<std::string> Dense::image_feature_names() const {
  std::vector<std::string> names{"stride8", "stride16", "tokens", "position"};
  if (presence_) names.emplace_back("summary");
  return names;
}

ImageFeatures Dense::encode_image(const Tensor& images) {
  const auto [maps, tokens] = visual()(images);
  return {{{to_fine_->narrow_map(maps.levels[0]), to_middle_->narrow_map(maps.levels[1])},
           presence_ ? maps.summary : Tensor()},
          tokens};
}

TextFeatures Dense::encode_text(const pipeline::TextIds& text) {
  const nn::Tokens encoded = encode_segments(text);
  const Tensor words = device::full_precision(word_projection_(encoded.values));
  const Tensor mask = encoded.mask.unsqueeze(2);
  return {{words, encoded.mask}, (words * mask).sum(1) / mask.sum(1)};
}

Grounding Dense::ground(const ImageFeatures& image, const TextFeatures& text) {
  const int64_t positions = image.tokens.values.size(1);
  const Tensor fused = fusion_(nn::Tokens{
      at::cat({image.tokens.values, text.words.values}, 1), at::constant_pad_nd(text.words.mask, {positions, 0}, true),
      at::constant_pad_nd(image.tokens.position, {0, 0, 0, text.words.values.size(1)})});
  // The first text token, which follows the image's tokens, has now seen the image.
  const Tensor phrase = text.phrase + fused.select(1, positions);
  const Tensor coarse = as_map(narrowing_(fused.narrow(1, 0, positions)), image.maps.levels[1].size(2) / 2);
  const Tensor middle = to_middle_(coarse, image.maps.levels[1], phrase);
  const Tensor fine = to_fine_(middle, image.maps.levels[0], phrase);
  Grounding grounding = propose(tower_->forward_relu(fine), text.words);
  if (presence_) grounding.presence = presence_(image.maps.summary, text.phrase);
  return grounding;
}

/// Returns [B, K]: for each grid position, the log of how much likelier than chance the expression alone makes it. This
/// is a quadratic in x and in y. The rest of the model learns position words only from images with several look-alike
/// regions, whereas this prior learns them from every row.
Tensor Dense::place_prior(const nn::Tokens& words, int64_t side) {
  constexpr double gain = 4;  // A sharp prior needs large factors, which Adam would take long to reach.
  const int64_t length = words.values.size(1) / spec().input.segments();
  const Tensor mask = words.mask.narrow(1, 0, length).unsqueeze(2).to(words.values.scalar_type());
  const Tensor factors = gain * prior_((words.values.narrow(1, 0, length) * mask).sum(1) / mask.sum(1).sqrt());
  const Tensor place = 2 * grid_centres(side, side, factors.options()) - 1;
  return factors.mm(at::cat({place, place.square()}, 1).t()).log_softmax(1) + 2 * std::log(side);
}

/// map: [B, C, H, W]. Each grid position predicts a logit, and the log distances to its box's four sides. Distances are
/// counted in grid steps, so that they hold on a canvas of any size.
Grounding Dense::propose(const Tensor& map, const nn::Tokens& words) {
  constexpr double typical_reach = 3;
  const device::Autocast off(map.device(), false);
  const Tensor raw = proposal_(device::full_precision(map).flatten(2).transpose(1, 2));  // [B, K, 5]
  const Tensor reach = raw.narrow(2, 1, 4).clamp_max(6).exp() * (typical_reach / static_cast<double>(map.size(3)));
  const Tensor centres = grid_centres(map.size(2), map.size(3), raw.options());
  const Tensor prior = place_prior(words, map.size(3));
  return {at::cat({centres - reach.narrow(2, 0, 2), centres + reach.narrow(2, 2, 2)}, 2), raw.select(2, 0) + prior,
          prior};
}

Losses Dense::loss(const Grounding& grounding, const pipeline::Targets& targets) const {
  Losses losses = detection_loss(grounding, targets);
  if (!presence_) return losses;
  const Tensor is_present = targets.valid.any(1).to(grounding.presence.dtype());
  Tensor weights;
  if (targets.is_known.defined())
    weights = is_present.maximum(targets.is_known.flatten(1).all(1).to(is_present.dtype()));
  losses.score = losses.score + at::binary_cross_entropy_with_logits(grounding.presence, is_present, weights);
  return losses;
}

Tensor Dense::presence_factors(const Grounding& grounding) const {
  if (!presence_) return at::ones({grounding.logits.size(0)}, grounding.logits.options());
  return 1 - spec().options.presence_weight * (-grounding.presence).sigmoid();
}

std::vector<std::vector<Candidate>> Dense::rank(const Grounding& grounding, int count) const {
  const Tensor boxes = grounding.boxes.to(at::kCPU, at::kDouble);
  const Tensor logits = grounding.logits.to(at::kCPU, at::kDouble);
  const Tensor factors = presence_factors(grounding).to(at::kCPU, at::kDouble);
  std::vector<std::vector<Candidate>> ranked;
  for (int64_t row = 0; row < boxes.size(0); ++row)
    ranked.push_back(suppress_duplicates(boxes[row], logits[row].sigmoid() * factors[row], count));
  return ranked;
}

/// The confidences, scaled so that they sum to the highest of them.
Tensor Dense::heat(const Grounding& grounding) const {
  const Tensor highest = grounding.logits.amax(1).sigmoid() * presence_factors(grounding);
  return at::log_sigmoid(grounding.logits).softmax(1) * highest.unsqueeze(1);
}

}  // namespace pathvg::grounding
