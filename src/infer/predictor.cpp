#include "pathvg/infer/predictor.h"

#include <nlohmann/json.hpp>

#include "pathvg/compat/released_file.h"
#include "pathvg/core/fail.h"
#include "pathvg/core/log.h"
#include "pathvg/device/runtime_scope.h"
#include "pathvg/infer/inference.h"

namespace pathvg {
namespace {

constexpr size_t queries_at_once = 16;

std::vector<Prediction> best_boxes_in(const image::Image& pixels, const std::vector<Query>& queries, int count,
                                      const infer::Inference& inference) {
  if (count < 1) refuse("the number of boxes must be at least 1, not {}", count);
  const device::RuntimeScope scope(inference.runtime());
  const pipeline::Sample picture = pipeline::plain_sample({pixels, {}, {}}, inference.spec().input.imsize);
  const pipeline::Batch canvas = inference.collate({&picture, 1});
  const grounding::ImageFeatures features = inference.encode_images(canvas);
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

/// `name` stands for the image in a warning.
std::vector<Prediction> all_boxes_in(const image::Image& pixels, const std::string& name,
                                     const std::vector<Query>& queries, const infer::Inference& inference) {
  const grounding::ModelSpec& spec = inference.spec();
  if (!grounding::traits_of(spec.options).has_confidence)
    refuse("a {} model gives one box and no confidence, so it cannot find all targets; train with --model dense",
           spec.options.model);
  std::vector<Prediction> predictions = best_boxes_in(pixels, queries, infer::most_boxes, inference);
  for (size_t index = 0; index < queries.size(); ++index) {
    const double least = spec.threshold_for(queries[index].text);
    std::erase_if(predictions[index].boxes, [&](const ScoredBox& box) { return box.score < least; });
    if (predictions[index].boxes.size() == infer::most_boxes)
      log_warning("{}: reached the limit of {} boxes for a text; pathvg search cuts an image into tiles", name,
                  infer::most_boxes);
  }
  return predictions;
}

}  // namespace

struct Predictor::Parts {
  std::shared_ptr<grounding::Model> model;
  infer::Inference inference;
};

Predictor::Predictor(const fs::path& checkpoint, const PredictorOptions& options) {
  device::RuntimeOptions hardware;
  OptionSet(hardware).assign(
      {{"device", options.device}, {"precision", options.precision}, {"threads", options.threads}});
  const device::Runtime runtime = device::choose_runtime(hardware);
  const device::RuntimeScope scope(runtime);
  const grounding::LoadOptions load{.vocab = options.vocab,
                                    .imsize = options.imsize,
                                    .max_query_len = options.max_query_len,
                                    .knowledge_segments = options.knowledge_segments};
  const auto model = compat::open_checkpoint(checkpoint).load_for_inference(load, runtime.dtype);
  model->to(runtime.device);
  parts_ = std::make_shared<Parts>(Parts{model, infer::Inference(*model, runtime)});
}

ScoredBox Predictor::locate(const fs::path& image, const std::string& text) const {
  return predict(image, {{text}})[0].boxes[0];
}

ScoredBox Predictor::locate(const ImageView& image, const std::string& text) const {
  return predict(image, {{text}})[0].boxes[0];
}

std::vector<Prediction> Predictor::predict(const fs::path& image, const std::vector<Query>& queries, int count) const {
  return best_boxes_in(image::read_image(image), queries, count, parts_->inference);
}

std::vector<Prediction> Predictor::predict(const ImageView& image, const std::vector<Query>& queries, int count) const {
  return best_boxes_in(image::image_of(image), queries, count, parts_->inference);
}

std::vector<Prediction> Predictor::find_all(const fs::path& image, const std::vector<Query>& queries) const {
  return all_boxes_in(image::read_image(image), image.string(), queries, parts_->inference);
}

std::vector<Prediction> Predictor::find_all(const ImageView& image, const std::vector<Query>& queries) const {
  return all_boxes_in(image::image_of(image), "the image", queries, parts_->inference);
}

double Predictor::threshold(const std::string& text) const { return parts_->model->spec().threshold_for(text); }

std::string Predictor::doubt_about(const std::string& text) const {
  return parts_->model->spec().trained_texts.doubt_about(text).value_or("");
}

}  // namespace pathvg
