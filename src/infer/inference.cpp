#include "pathvg/infer/inference.h"

#include "pathvg/core/fail.h"
#include "pathvg/core/strings.h"
#include "pathvg/text/unicode.h"

namespace pathvg {
namespace {

/// shares: [K], float32 on the CPU.
HeatMap heat_map(const Tensor& shares, const Placement& placement) {
  const int side = static_cast<int>(std::lround(std::sqrt(shares.numel())));
  const float* first = shares.data_ptr<float>();
  return {{side, side}, placement.canvas_in_image(), {first, first + shares.numel()}};
}

std::vector<std::string> texts_of(const Query& query, const Glossary& glossary) {
  if (trim(query.text).empty()) refuse("the text is empty");
  std::vector<std::string> texts = query.knowledge;
  if (!is_utf8(query.text) || !std::ranges::all_of(texts, is_utf8)) refuse("the text is not UTF-8");
  if (texts.empty()) texts = glossary.explain(query.text);
  texts.insert(texts.begin(), query.text);
  return texts;
}

/// Sets this thread up for a model's steps while it lives.
struct Evaluating {
  explicit Evaluating(const Runtime& runtime) : cast(runtime.device, runtime.bfloat16) {}

  at::NoGradGuard no_gradients;
  Autocast cast;
};

}  // namespace

Inference::Inference(Model& model, const Runtime& runtime)
    : model_(&model), runtime_(runtime), collator_(model.spec().tokenizer, model.spec().input, runtime.floats()) {
  model.eval();
}

std::vector<Prediction> Inference::run(const Batch& batch, int count) const {
  return ground(encode_images(batch).for_rows(batch.image_of_row), encode_texts(batch.text), batch.placements, count);
}

ImageFeatures Inference::encode_images(const Batch& batch) const try {
  const Evaluating mode(runtime_);
  return model_->encode_image(batch.normalized_images());
} catch (const c10::OutOfMemoryError&) {
  refuse("{} images of {} pixels do not fit in the memory of {}; lower --batch_size", batch.images.size(0),
         batch.images.size(2), runtime_.device.str());
}

TextFeatures Inference::encode_texts(const TextIds& text) const {
  const Evaluating mode(runtime_);
  return model_->encode_text(text);
}

TextFeatures Inference::encode_queries(std::span<const Query> queries) const {
  std::vector<Sample> samples(queries.size());
  for (size_t i = 0; i < queries.size(); ++i) samples[i].texts = texts_of(queries[i], spec().glossary);
  return encode_texts(collate(samples).text);
}

std::vector<Prediction> Inference::ground(const ImageFeatures& image, const TextFeatures& text,
                                          std::span<const Placement> placements, int count) const {
  const Grounding grounding = [&] {
    const Evaluating mode(runtime_);
    return model_->ground(image, text);
  }();
  const auto ranked = model_->rank(grounding, count);
  const Tensor log_shares = grounding.logits.defined() ? grounding.log_shares().slice(1, 1) : grounding.attention;
  const Tensor shares = log_shares.exp().to(at::kCPU, at::kFloat).contiguous();

  std::vector<Prediction> predictions;
  for (int64_t row = 0; const Placement& placement : placements) {
    Prediction& prediction = predictions.emplace_back(Prediction{{}, heat_map(shares[row], placement)});
    for (const auto& [box, score] : ranked[row++]) prediction.boxes.push_back({placement.to_image(box), score});
  }
  return predictions;
}

}  // namespace pathvg
