#include "grounding/task/object_task.h"

#include <ATen/ATen.h>
#include <c10/core/DeviceGuard.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "data/metrics/object_scores.h"
#include "grounding/outlining/planning.h"
#include "grounding/outlining/ranks.h"
#include "ml/device/autocast.h"
#include "ml/device/upload.h"
#include "ml/encoders/pretrained_vit.h"
#include "ml/nn/weights.h"

namespace pathvg::tasks {
namespace {

using outlining::unlabelled;

Tensor logistic_loss(const Tensor& logits, const Tensor& targets, const Tensor& is_known) {
  return at::binary_cross_entropy_with_logits(logits, targets, is_known);
}

/// labels: [6, B, H, W], bytes.
Tensor outline_loss(const outlining::NetworkMaps& maps, const Tensor& labels) {
  const std::vector<Tensor> shape = device::full_precision(maps.shape).movedim(3, 0).contiguous().unbind(0);
  const at::ScalarType type = shape[0].scalar_type();
  const Tensor is_known = (labels[0] != unlabelled).to(type);
  const Tensor inside = (labels[0] == 1).to(type);
  const Tensor has_depth = (labels[1] != unlabelled).to(type);
  const Tensor given = shape[0].sigmoid() * is_known;
  const Tensor dice = 1 - (2 * (given * inside).sum() + 1) / (given.sum() + inside.sum() + 1);
  const Tensor direction = labels.narrow(0, 2, 2).to(type) / 127 - 1;
  const Tensor astray = (device::full_precision(maps.direction).movedim(3, 0).contiguous() - direction).square().sum(0);
  return logistic_loss(shape[0], inside, is_known) + dice +
         2 * logistic_loss(shape[1], labels[1].to(type) / 254, has_depth) +
         2 * (astray * has_depth * (inside + 0.2)).mean();
}

/// logits: [B, H / stride, W / stride, classes], numbers: [B, H, W]. Each position learns the pixel at its middle.
Tensor class_loss(const Tensor& logits, const Tensor& numbers) {
  const int64_t stride = numbers.size(1) / logits.size(1);
  const Tensor wanted =
      numbers.slice(1, stride / 2, {}, stride).slice(2, stride / 2, {}, stride).flatten().to(at::kLong);
  const Tensor sum =
      at::cross_entropy_loss(device::full_precision(logits).flatten(0, 2), wanted, {}, at::Reduction::Sum, unlabelled);
  return sum / (wanted != unlabelled).sum().clamp_min(1);
}

}  // namespace

std::vector<train::ParameterGroup> ObjectTask::parameter_groups() const {
  // In a run of minutes, Muon gives the convolutions about 0.05 more PQ than AdamW.
  train::ParameterGroup kernels{.parameters = {}, .rate = parts_.rate, .uses_muon = true};
  train::ParameterGroup rest{.parameters = {}, .rate = parts_.rate};
  train::ParameterGroup frozen;
  for (const auto& item : parts_.network->named_parameters()) {
    const bool is_inner_kernel = item.value().dim() == 4 && item.value().size(1) > 3;
    (item.key().starts_with("vit.") ? frozen
     : is_inner_kernel              ? kernels
                                    : rest)
        .parameters.emplace_back(item.key(), item.value());
  }
  return {kernels, rest, frozen};
}

std::string ObjectTask::fingerprint() const {
  return datasets::fingerprint(parts_.crops.images()) + "/" + datasets::fingerprint(parts_.validation);
}

std::string ObjectTask::describe_rows(std::span<const size_t> rows) const {
  return fmt::format("the random crops {}", fmt::join(rows, ", "));
}

train::LoadedBatch ObjectTask::load(std::span<const size_t> rows, int64_t epoch) const {
  const c10::DeviceGuard on_own_device(parts_.runtime.device);
  const auto host = at::TensorOptions(at::kByte).pinned_memory(!parts_.runtime.device.is_cpu());
  Tensor pixels;
  Tensor labels;
  for (int64_t row = 0; row < std::ssize(rows); ++row) {
    const outlining::Crop crop = parts_.crops.crop(rows[row], epoch);
    const int64_t side = crop.pixels.cols;
    if (row == 0) {
      pixels = at::empty({std::ssize(rows), side, side, 3}, host);
      labels = at::empty({6, std::ssize(rows), side, side}, host);
    }
    std::copy_n(crop.pixels.data, 3 * side * side, pixels[row].data_ptr<uint8_t>());
    const outlining::CropLabels& own = crop.labels;
    for (int64_t plane = 0;
         const cv::Mat1b& map : {own.foreground, own.depth, own.direction_x, own.direction_y, own.names, own.tissue})
      std::copy_n(map.data, side * side, labels[plane++][row].data_ptr<uint8_t>());
  }
  device::upload(std::array{&pixels, &labels}, parts_.runtime.device);
  return [this, pixels, labels] { return losses(pixels, labels); };
}

std::vector<Tensor> ObjectTask::losses(const Tensor& pixels, const Tensor& labels) const {
  const outlining::NetworkMaps maps = [&] {
    const device::Autocast cast(parts_.runtime.device, parts_.runtime.bfloat16);
    return parts_.network->forward(pixels);
  }();
  const Tensor none = at::zeros({}, parts_.runtime.floats());
  const Tensor outline = maps.shape.defined() ? outline_loss(maps, labels) : none;
  const Tensor name = maps.names.defined() ? class_loss(maps.names, labels[4]) : none;
  const Tensor tissue = maps.tissue.defined() ? class_loss(maps.tissue, labels[5]) : none;
  return {outline + 0.3 * name + tissue, outline, name, tissue};
}

std::optional<train::Validation> ObjectTask::validate(const std::function<void()>& between_batches) const {
  if (parts_.validation.empty()) return std::nullopt;
  // Each rank has gathered the statistics of its own batches, and the main rank's are the ones that are saved.
  parts_.group.broadcast(nn::weights_of(*parts_.network));
  outlining::ObjectSpec& spec = parts_.network->spec;
  const auto [limits, found] = outlining::fit_limits(spec, parts_.validation, [&](const objects::Limits& tried) {
    return outlining::find_in_images({parts_.network, parts_.runtime, tried}, parts_.validation, parts_.group,
                                     between_batches);
  });
  spec.limits = limits;
  metrics::ObjectScores scores(spec.classes);
  for (size_t image = 0; image < found.size(); ++image) scores.add(parts_.validation[image], found[image]);
  // On a few held-out images, weights from before the rate has fallen win only by chance.
  train::Validation validation{
      .metrics = scores.to_json(), .summary = parts_.validation_name + ":", .is_always_best = true};
  for (objects::ObjectClass& one : spec.classes) {
    const Json& own = validation.metrics["by_text"][one.text];
    if (own.value("targets", 0) > 0)
      one.validation = {spec.limits.least_score, own["precision"], own["recall"], own["targets"]};
  }
  validation.metrics.erase("by_text");
  for (const char* key : {"PQ", "class_PQ", "point_F1", "class_point_F1", "mIoU"}) {
    if (!validation.metrics.contains(key)) continue;
    validation.summary += fmt::format("{} {} {:.1f}", validation.summary.ends_with(':') ? "" : ",", key,
                                      100 * validation.metrics[key].get<double>());
  }
  return validation;
}

std::shared_ptr<outlining::ObjectNetwork> start_object_model(outlining::ObjectSpec spec, const std::string& backbone,
                                                             const outlining::ObjectNetwork* earlier) {
  TensorMap known;
  if (earlier != nullptr) {
    const outlining::ObjectSpec& source = earlier->spec;
    std::tie(spec.width, spec.backbone, spec.vit, spec.vit_colours) =
        std::tie(source.width, source.backbone, source.vit, source.vit_colours);
    known = nn::weights_of(*earlier);
    if (!std::ranges::equal(spec.classes, source.classes, {}, &objects::ObjectClass::text, &objects::ObjectClass::text))
      std::erase_if(known, [](const auto& entry) {
        return entry.first.starts_with("names.") || entry.first.starts_with("tissue.");
      });
  } else if (!backbone.empty()) {
    const auto vit = encoders::PretrainedVit::open(backbone);
    std::tie(spec.backbone, spec.vit, spec.vit_colours) = std::tie(vit.name, vit.options, vit.colours);
    tensors::add_prefixed(known, "vit.", vit.weights);
  }
  auto network = std::make_shared<outlining::ObjectNetwork>(std::move(spec));
  TensorMap wanted = nn::weights_of(*network);
  std::erase_if(known, [&](const auto& entry) { return !wanted.contains(entry.first); });
  std::erase_if(wanted,
                [&](const auto& entry) { return !known.contains(entry.first) && !entry.first.starts_with("vit."); });
  nn::copy_weights(known, wanted);
  return network;
}

}  // namespace pathvg::tasks
