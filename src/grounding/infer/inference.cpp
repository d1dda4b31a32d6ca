#include "grounding/infer/inference.h"

#include "base/core/fail.h"
#include "base/core/strings.h"
#include "base/text/unicode.h"
#include "ml/device/autocast.h"

namespace pathvg::infer {
namespace {

/// probabilities: [K], float32 on the CPU, for the K positions of a square grid.
HeatMap heat_map(const Tensor& probabilities, const pipeline::Placement& placement) {
  const int side = static_cast<int>(std::lround(std::sqrt(probabilities.numel())));
  const float* first = probabilities.data_ptr<float>();
  return {{side, side}, placement.canvas_in_image(), {first, first + probabilities.numel()}};
}

std::vector<std::string> texts_of(const Query& query, const grounding::ModelSpec& spec) {
  if (trim(query.text).empty()) refuse("the text is empty");
  std::vector<std::string> texts = query.knowledge;
  if (!text::is_utf8(query.text) || !std::ranges::all_of(texts, text::is_utf8)) refuse("the text is not UTF-8");
  const std::string taught = spec.trained_texts.as_taught(query.text);
  if (texts.empty()) texts = spec.glossary.explain(taught);
  texts.insert(texts.begin(), taught);
  return texts;
}

/// While it lives, this thread records no gradients and computes in the runtime's precision.
struct Evaluating {
  explicit Evaluating(const device::Runtime& runtime) : cast(runtime.device, runtime.bfloat16) {}

  at::NoGradGuard no_gradients;
  device::Autocast cast;
};

}  // namespace

Inference::Inference(grounding::Model& model, const device::Runtime& runtime)
    : model_(&model), runtime_(runtime), collator_(model.spec().collator(runtime.floats())) {
  model.eval();
}

std::vector<Prediction> Inference::run(const pipeline::Batch& batch, int count) const {
  return ground(encode_images(batch).for_rows(batch.image_of_row), encode_texts(batch.text), batch.placements, count);
}

grounding::ImageFeatures Inference::encode_images(const pipeline::Batch& batch) const try {
  const Evaluating mode(runtime_);
  return model_->encode_image(batch.normalized_images());
} catch (const c10::OutOfMemoryError&) {
  refuse("{} images of {} pixels do not fit in the memory of {}; lower --batch_size", batch.images.size(0),
         batch.images.size(2), runtime_.device.str());
}

grounding::TextFeatures Inference::encode_texts(const pipeline::TextIds& text) const {
  const Evaluating mode(runtime_);
  return model_->encode_text(text);
}

grounding::TextFeatures Inference::encode_queries(std::span<const Query> queries) const {
  std::vector<pipeline::Sample> samples(queries.size());
  for (size_t i = 0; i < queries.size(); ++i) samples[i].texts = texts_of(queries[i], spec());
  return encode_texts(collate(samples).text);
}

std::vector<Prediction> Inference::ground(const grounding::ImageFeatures& image, const grounding::TextFeatures& text,
                                          std::span<const pipeline::Placement> placements, int count,
                                          double all_from) const {
  const grounding::Grounding grounding = [&] {
    const Evaluating mode(runtime_);
    return model_->ground(image, text);
  }();
  if (grounding.boxes.isnan().any().item<bool>())
    refuse("the model's answer is not a number; its weights are damaged, or too large for this precision");
  auto ranked = model_->rank(grounding, count);
  const auto is_cut_short = [&](const auto& boxes) {
    return std::ssize(boxes) == count && boxes.back().score >= all_from;
  };
  if (std::ranges::any_of(ranked, is_cut_short))
    ranked = model_->rank(grounding, static_cast<int>(grounding.boxes.size(1)));
  const Tensor probabilities = model_->heat(grounding).to(at::kCPU, at::kFloat).contiguous();

  std::vector<Prediction> predictions;
  for (int64_t row = 0; const pipeline::Placement& placement : placements) {
    Prediction& prediction = predictions.emplace_back(Prediction{{}, heat_map(probabilities[row], placement)});
    for (const auto& [box, score] : ranked[row++]) prediction.boxes.push_back({placement.to_image(box), score});
  }
  return predictions;
}

}  // namespace pathvg::infer
