#include "pathvg/infer/predictor.h"

#include <nlohmann/json.hpp>

#include "pathvg/core/fail.h"
#include "pathvg/infer/inference.h"
#include "pathvg/grounding/checkpoint.h"

namespace pathvg {
namespace {

constexpr size_t queries_at_once = 16;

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
  const auto model =
      Checkpoint(checkpoint)
          .load_for_inference({options.vocab, options.imsize, options.max_query_len, options.knowledge_segments},
                              runtime.dtype);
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
  const Batch canvas = inference.collate({&picture, 1});
  const ImageFeatures features = inference.encode_images(canvas);
  std::vector<Prediction> predictions;
  while (predictions.size() < queries.size()) {
    const auto some =
        std::span(queries).subspan(predictions.size(), std::min(queries_at_once, queries.size() - predictions.size()));
    const Tensor same_image = at::zeros({std::ssize(some)}, canvas.images.options().dtype(at::kLong));
    std::ranges::move(inference.ground(features.for_rows(same_image), inference.encode_queries(some),
                                       std::vector(some.size(), picture.placement), count),
                      std::back_inserter(predictions));
  }
  return predictions;
}

}  // namespace pathvg
