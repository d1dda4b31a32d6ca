#include "pathvg/infer/predictor.h"

#include <nlohmann/json.hpp>

#include "pathvg/core/fail.h"
#include "pathvg/core/strings.h"
#include "pathvg/infer/inference.h"
#include "pathvg/models/checkpoint.h"
#include "pathvg/text/unicode.h"

namespace pathvg {
namespace {

constexpr size_t queries_at_once = 16;

std::vector<std::string> texts_of(const Query& query, const Glossary& glossary) {
  if (trim(query.text).empty()) refuse("the text is empty");
  std::vector<std::string> texts = query.knowledge;
  if (!is_utf8(query.text) || !std::ranges::all_of(texts, is_utf8)) refuse("the text is not UTF-8");
  if (texts.empty()) texts = glossary.explain(query.text);
  texts.insert(texts.begin(), query.text);
  return texts;
}

}  // namespace

struct Predictor::Parts {
  std::shared_ptr<Model> model;
  Inference inference;
};

Predictor::Predictor(const fs::path& checkpoint, const PredictorOptions& options) {
  RuntimeOptions hardware;
  OptionSet(hardware).assign(
      {{"device", options.device}, {"precision", options.precision}, {"threads", options.threads}});
  const Runtime runtime = start_runtime(hardware);
  const auto model = Checkpoint(checkpoint).load_for_inference(options.vocab, options.imsize, runtime.dtype);
  model->to(runtime.device);
  parts_ = std::make_shared<Parts>(Parts{model, Inference(*model, runtime)});
}

ScoredBox Predictor::locate(const fs::path& image, const std::string& text) const {
  return predict(image, {{text}})[0].boxes[0];
}

std::vector<Prediction> Predictor::predict(const fs::path& image, const std::vector<Query>& queries, int count) const {
  if (count < 1) refuse("the number of boxes must be at least 1, not {}", count);
  const Inference& inference = parts_->inference;
  const Sample picture = plain_sample({read_image(image), {}, {}}, inference.spec().input.imsize);
  std::vector<Prediction> predictions;
  while (predictions.size() < queries.size()) {
    std::vector<Sample> samples(std::min(queries_at_once, queries.size() - predictions.size()), picture);
    for (size_t i = 0; i < samples.size(); ++i)
      samples[i].texts = texts_of(queries[predictions.size() + i], inference.spec().glossary);
    std::ranges::move(inference.run(inference.collate(samples), count), std::back_inserter(predictions));
  }
  return predictions;
}

}  // namespace pathvg
