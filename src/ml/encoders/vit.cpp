#include "ml/encoders/vit.h"

#include "base/core/fail.h"
#include "ml/device/autocast.h"
#include "ml/nn/initialization.h"

namespace pathvg::encoders {

int64_t embedding_width(const VitOptions& options, Pooling pooling) {
  if (pooling == Pooling::class_and_mean) return int64_t{2} * options.block.width;
  return options.projection > 0 ? options.projection : options.block.width;
}

VitImpl::VitImpl(const VitOptions& options)
    : options_(options),
      patch_(register_module("patch", nn::Linear(3 * options.patch * options.patch, options.block.width))),
      prefix_(register_parameter("prefix", nn::normal_weights({1, 1 + options.registers, options.block.width}, 0.02))),
      positions_(register_parameter(
          "positions", nn::normal_weights({1, int64_t{options.grid} * options.grid, options.block.width}, 0.02))),
      blocks_(register_blocks(*this, options.depth, options.block)),
      norm_(register_module("norm", block_norm(options.block))) {
  if (options.input_norm) input_norm_ = register_module("input_norm", block_norm(options.block));
  if (options.projection > 0)
    projection_ = register_module("projection", nn::Linear(options.block.width, options.projection, nn::Bias::none));
}

Tensor VitImpl::resampled_positions(int64_t rows, int64_t columns) const {
  if (rows == options_.grid && columns == options_.grid) return positions_;
  const Tensor map = positions_.unflatten(1, {options_.grid, -1}).permute({0, 3, 1, 2});
  // The two kernels differ even where they enlarge, so each model gets the one that its own library uses.
  const Tensor resampled = options_.antialias ? at::_upsample_bicubic2d_aa(map, {rows, columns}, false)
                                              : at::upsample_bicubic2d(map, {rows, columns}, false);
  return resampled.flatten(2).transpose(1, 2).contiguous();
}

Tensor VitImpl::tokenize(const Tensor& images) {
  const int64_t batch = images.size(0);
  const int64_t side = options_.patch;
  const int64_t rows = images.size(2) / side;
  const int64_t columns = images.size(3) / side;
  const Tensor pixels = images.permute({0, 2, 3, 1})
                            .reshape({batch, rows, side, columns, 3 * side})
                            .transpose(2, 3)
                            .reshape({batch, rows * columns, -1});
  const auto resample = [&] { return device::Weights{resampled_positions(rows, columns), {}}; };
  const Tensor positions =
      (can_pack(positions_, images) ? packed({positions_.scalar_type(), rows, columns}, resample) : resample()).weight;
  const Tensor tokens = at::cat({prefix_.expand({batch, -1, -1}), patch_(pixels) + positions}, 1);
  return input_norm_ ? input_norm_(tokens) : tokens;
}

Tensor VitImpl::forward(const Tensor& images) {
  Tensor tokens = tokenize(images);
  for (PreNormBlock& block : blocks_) tokens = block(tokens);
  return norm_(tokens);
}

Tensor VitImpl::embed(const Tensor& images, Pooling pooling) {
  if (pooling == Pooling::class_and_mean) {
    const Tensor tokens = forward(images);
    return at::cat({tokens.select(1, 0), patches_of(tokens).mean(1)}, 1);
  }
  Tensor tokens = tokenize(images);
  for (size_t index = 0; index + 1 < blocks_.size(); ++index) tokens = blocks_[index](tokens);
  const Tensor summary = norm_(blocks_.back()->first(tokens).squeeze(1));
  return projection_ ? device::full_precision(projection_(summary)) : summary;
}

Tensor VitImpl::patch_features(const Tensor& images, std::span<const int> depths) {
  Tensor tokens = tokenize(images);
  std::vector<Tensor> features;
  for (int done = 0; const int depth : depths) {
    while (done < depth) tokens = blocks_[done++](tokens);
    features.push_back(norm_(patches_of(tokens)));
  }
  return at::cat(features, 2).unflatten(1, {images.size(2) / options_.patch, -1});
}

void VitImpl::train_last_blocks(int count) {
  if (count > options_.depth) refuse("trained_blocks is {}, but the encoder has only {}", count, options_.depth);
  for (const Tensor& parameter : parameters()) parameter.set_requires_grad(false);
  for (const PreNormBlock& block : std::span(blocks_).last(count)) {
    for (const Tensor& parameter : block->parameters()) parameter.set_requires_grad(true);
  }
}

}  // namespace pathvg::encoders
