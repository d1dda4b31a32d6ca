#include "ml/pipeline/batch.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>
#include <c10/core/DeviceGuard.h>

#include <algorithm>
#include <array>

#include "ml/device/upload.h"

namespace pathvg::pipeline {
namespace {

/// Leaves the padding of `canvas` [H, W, 3] unset, since normalized_images() overwrites it.
void paint_bytes(const Sample& sample, at::TensorAccessor<uint8_t, 3> canvas) {
  for (int y = 0; y < sample.pixels.rows; ++y)
    std::copy_n(sample.pixels.ptr(y), 3 * sample.pixels.cols,
                canvas[sample.placement.top + y][sample.placement.left].data());
}

PendingNormalization pending_normalization(std::span<const Sample> samples, const image::ColourStatistics& colours,
                                           at::ScalarType type) {
  std::vector<int64_t> extents;
  for (const Sample& sample : samples) {
    const Placement& place = sample.placement;
    extents.insert(extents.end(),
                   {place.left, place.top, place.left + sample.pixels.cols, place.top + sample.pixels.rows});
  }
  const auto as_tensor = [](const std::array<float, 3>& values) { return at::tensor(at::ArrayRef<float>(values)); };
  return {at::tensor(extents).view({-1, 4}), at::stack({as_tensor(colours.mean), as_tensor(colours.deviation)}), type};
}

Tensor known_places(std::span<const Sample> samples, int canvas) {
  if (std::ranges::all_of(samples, [](const Sample& sample) { return sample.unknown.empty(); })) return {};
  const int side = std::max(1, canvas / 4);
  const Tensor is_known = at::ones({std::ssize(samples), 1, side, side}, at::kBool);
  for (int64_t row = 0; const Sample& sample : samples) {
    const Tensor own = is_known[row++][0];
    const auto paint = [&](const std::vector<CanvasBox>& boxes, bool value) {
      for (const auto& [x1, y1, x2, y2] : boxes)
        own.slice(0, std::lround(y1 * side), std::lround(y2 * side))
            .slice(1, std::lround(x1 * side), std::lround(x2 * side))
            .fill_(value);
    };
    paint(sample.unknown, false);
    paint(sample.targets, true);
    paint(sample.rejected, true);
  }
  return is_known;
}

Targets stack_targets(std::span<const Sample> samples) {
  int64_t most = 1;
  for (const Sample& sample : samples) most = std::max(most, std::ssize(sample.targets));
  const Targets targets{at::zeros({std::ssize(samples), most, 4}, at::kDouble),
                        at::zeros({std::ssize(samples), most}, at::kBool)};
  auto boxes = targets.boxes.accessor<double, 3>();
  auto valid = targets.valid.accessor<bool, 2>();
  for (int64_t row = 0; const Sample& sample : samples) {
    for (int64_t slot = 0; const CanvasBox& box : sample.targets) {
      std::ranges::copy(std::array{box.x1, box.y1, box.x2, box.y2}, boxes[row][slot].data());
      valid[row][slot++] = true;
    }
    ++row;
  }
  return targets;
}

}  // namespace

Tensor Batch::normalized_images() const {
  if (!pending.extents.defined()) return images;
  const int64_t side = images.size(2);
  const Tensor places = at::arange(side, pending.extents.options());
  const auto is_padding_along = [&](int64_t axis) {  // [B, H or W]
    return (places < pending.extents.narrow(1, axis, 1)) | (places >= pending.extents.narrow(1, axis + 2, 1));
  };
  // Each row of pixels is taken as one run of 3 W values, since kernels are slow along an axis of length 3.
  const Tensor rows = images.permute({0, 2, 3, 1}).flatten(2).to(at::kFloat);  // [B, H, 3 W]
  const Tensor colours = pending.colours.repeat({1, side});
  rows.div_(255).sub_(colours[0]).div_(colours[1]);
  rows.masked_fill_(is_padding_along(0).repeat_interleave(3, 1).unsqueeze(1) | is_padding_along(1).unsqueeze(2), 0);
  return rows.to(pending.type).unflatten(2, {side, 3}).permute({0, 3, 1, 2});
}

Collator::Collator(const text::Tokenizer& tokenizer, const InputOptions& input, const image::ColourStatistics& colours,
                   const at::TensorOptions& floats)
    : tokenizer_(&tokenizer), input_(input), colours_(colours), floats_(floats) {}

Collator::Collator(int canvas, const image::ColourStatistics& colours, const at::TensorOptions& floats)
    : input_{.imsize = canvas}, colours_(colours), floats_(floats) {}

Batch Collator::operator()(std::span<const Sample> samples) const {
  // A loader thread starts on GPU 0, where pinning memory would open a context of half a gigabyte for every rank.
  const c10::DeviceGuard on_own_device(floats_.device());
  Batch batch;
  std::vector<Sample> distinct;
  std::vector<int64_t> image_of_row;
  for (const Sample& sample : samples) {
    if (distinct.empty() || sample.pixels.data != distinct.back().pixels.data ||
        sample.placement != distinct.back().placement)
      distinct.push_back(sample);
    image_of_row.push_back(std::ssize(distinct) - 1);
    batch.placements.push_back(sample.placement);
  }
  add_images(distinct, batch);
  if (distinct.size() < samples.size()) batch.image_of_row = at::tensor(image_of_row);
  if (tokenizer_ != nullptr) batch.text = tokenize(samples);
  batch.targets = stack_targets(samples);
  batch.targets.boxes = batch.targets.boxes.to(floats_.dtype());
  batch.targets.is_known = known_places(samples, input_.imsize);
  device::upload(std::array{&batch.images, &batch.pending.extents, &batch.pending.colours, &batch.image_of_row,
                            &batch.text.ids, &batch.targets.boxes, &batch.targets.valid, &batch.targets.is_known},
                 floats_.device());
  batch.targets.image_of_row = batch.image_of_row;
  return batch;
}

void Collator::add_images(std::span<const Sample> samples, Batch& batch) const {
  const auto host = at::TensorOptions(at::kByte).pinned_memory(!floats_.device().is_cpu());
  const Tensor canvases = at::empty({std::ssize(samples), input_.imsize, input_.imsize, 3}, host);
  auto pixels = canvases.accessor<uint8_t, 4>();
  for (int64_t row = 0; const Sample& sample : samples) paint_bytes(sample, pixels[row++]);
  batch.images = canvases.permute({0, 3, 1, 2});
  batch.pending = pending_normalization(samples, colours_, floats_.dtype().toScalarType());
}

TextIds Collator::tokenize(std::span<const Sample> samples) const {
  TextIds text{at::empty({std::ssize(samples), input_.segments(), input_.max_query_len}, at::kLong)};
  auto* out = text.ids.data_ptr<int64_t>();
  for (const Sample& sample : samples) {
    for (int segment = 0; segment < input_.segments(); ++segment) {
      const auto ids = tokenizer_->encode_segment(segment < std::ssize(sample.texts) ? sample.texts[segment] : "",
                                                  input_.max_query_len);
      text.longest = std::max(text.longest, std::ranges::find(ids, 0) - ids.begin());
      out = std::ranges::copy(ids, out).out;
    }
  }
  return text;
}

}  // namespace pathvg::pipeline
