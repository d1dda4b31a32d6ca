#include "pathvg/data/batch.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <unordered_map>

namespace pathvg {
namespace {

/// For each channel, the normalised value of each 8-bit level.
const std::array<std::array<float, 256>, 3>& normalised_levels() {
  static const auto levels = [] {
    constexpr std::array mean{0.485F, 0.456F, 0.406F};
    constexpr std::array deviation{0.229F, 0.224F, 0.225F};
    std::array<std::array<float, 256>, 3> table{};
    for (size_t channel = 0; channel < 3; ++channel) {
      for (size_t level = 0; level < 256; ++level)
        table[channel][level] = (static_cast<float>(level) / 255 - mean[channel]) / deviation[channel];
    }
    return table;
  }();
  return levels;
}

/// canvas: [H, W, 3].
void paint_sample(const Sample& sample, at::TensorAccessor<float, 3> canvas) {
  const auto& levels = normalised_levels();
  for (int y = 0; y < sample.pixels.rows; ++y) {
    float* out = canvas[sample.placement.top + y][sample.placement.left].data();
    for (const cv::Vec3b& pixel : std::span(sample.pixels[y], sample.pixels.cols)) {
      for (int channel = 0; channel < 3; ++channel) *out++ = levels[channel][pixel[channel]];
    }
  }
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

/// Always the same one, since the allocator keeps memory for each stream. High priority, which NCCL's is not.
c10::Stream copy_stream(const c10::impl::VirtualGuardImpl& backend, at::Device device) {
  static std::mutex mutex;
  static std::unordered_map<at::Device, c10::Stream> streams;
  const std::scoped_lock lock(mutex);
  return streams.try_emplace(device, backend.getStreamFromGlobalPool(device, /*isHighPriority=*/true)).first->second;
}

}  // namespace

Collator::Collator(const WordPiece& tokenizer, const InputOptions& input, const at::TensorOptions& floats)
    : tokenizer_(&tokenizer), input_(input), floats_(floats) {}

Batch Collator::operator()(std::span<const Sample> samples) const {
  std::vector<Sample> distinct;
  std::vector<int64_t> image_of_row;
  for (const Sample& sample : samples) {
    if (distinct.empty() || sample.pixels.data != distinct.back().pixels.data ||
        sample.placement != distinct.back().placement)
      distinct.push_back(sample);
    image_of_row.push_back(std::ssize(distinct) - 1);
  }
  Batch batch{paint(distinct).to(floats_.dtype()),
              distinct.size() < samples.size() ? at::tensor(image_of_row) : Tensor(),
              tokenize(samples),
              stack_targets(samples),
              {}};
  batch.targets.boxes = batch.targets.boxes.to(floats_.dtype());
  for (const Sample& sample : samples) batch.placements.push_back(sample.placement);
  if (!floats_.device().is_cpu()) move_to_device(batch);
  return batch;
}

Tensor Collator::paint(std::span<const Sample> samples) const {
  const auto host = at::TensorOptions(at::kFloat).pinned_memory(!floats_.device().is_cpu());
  const Tensor images = at::empty({std::ssize(samples), input_.imsize, input_.imsize, 3}, host).zero_();
  auto canvases = images.accessor<float, 4>();
  for (int64_t row = 0; const Sample& sample : samples) paint_sample(sample, canvases[row++]);
  return images.permute({0, 3, 1, 2});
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

void Collator::move_to_device(Batch& batch) const {
  const at::Device device = floats_.device();
  const c10::impl::VirtualGuardImpl backend(device.type());
  const c10::Stream side = copy_stream(backend, device);
  const c10::StreamGuard guard(side);
  for (Tensor* tensor :
       {&batch.images, &batch.image_of_row, &batch.text.ids, &batch.targets.boxes, &batch.targets.valid}) {
    if (!tensor->defined()) continue;
    *tensor = tensor->to(device, /*non_blocking=*/true);
    // Else the allocator could hand the memory to a later copy while the model still reads it.
    tensor->record_stream(backend.getDefaultStream(device));
  }
  side.synchronize();
}

}  // namespace pathvg
