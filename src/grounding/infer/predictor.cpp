#include "pathvg/infer/predictor.h"

#include <nlohmann/json.hpp>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/image/tiff_file.h"
#include "data/slide/scale.h"
#include "grounding/compat/released_file.h"
#include "grounding/infer/inference.h"
#include "grounding/infer/object_answers.h"
#include "grounding/infer/one_class.h"
#include "grounding/outlining/network.h"
#include "ml/device/runtime_scope.h"

namespace pathvg {
namespace {

constexpr size_t queries_at_once = 16;

std::vector<Prediction> best_boxes_in(const image::Image& pixels, const std::vector<Query>& queries, int count,
                                      const infer::Inference& inference, double all_from = HUGE_VAL) {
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
                                       std::vector(some.size(), picture.placement), count, all_from),
                      std::back_inserter(predictions));
  }
  return predictions;
}

std::vector<Prediction> all_boxes_in(const image::Image& pixels, std::vector<Query> queries,
                                     const infer::Inference& inference) {
  const grounding::ModelSpec& spec = inference.spec();
  if (!grounding::traits_of(spec.options).has_confidence)
    refuse("a {} model gives one box and no confidence, so it cannot find all targets; train with --model dense",
           spec.options.model);
  const size_t asked = queries.size();
  if (asked == 0) return {};
  std::vector<std::string> texts;
  std::ranges::transform(queries, std::back_inserter(texts), &Query::text);
  // The other classes are asked too, so that a text's answer does not depend on which others were asked with it.
  texts = spec.trained_texts.with_rivals(texts);
  for (const std::string& rival : std::span(texts).subspan(asked)) queries.push_back({rival});
  std::vector<double> thresholds;
  for (const std::string& text : texts) thresholds.push_back(spec.threshold_for(text));

  std::vector<Prediction> predictions =
      best_boxes_in(pixels, queries, infer::usual_boxes, inference, std::ranges::min(thresholds));
  std::vector<std::vector<ScoredBox>> boxes;
  for (Prediction& prediction : predictions) {
    std::erase_if(prediction.boxes, [&](const ScoredBox& box) { return box.score < thresholds[boxes.size()]; });
    boxes.push_back(std::move(prediction.boxes));
  }
  infer::keep_one_class_each(boxes, thresholds, [&](size_t one, size_t other) {
    return spec.trained_texts.exclude_each_other(texts[one], texts[other]);
  });
  predictions.resize(asked);
  for (size_t index = 0; index < asked; ++index) predictions[index].boxes = std::move(boxes[index]);
  return predictions;
}

ScoredBox best_of(const Prediction& prediction, const std::string& text) {
  if (prediction.boxes.empty()) refuse(R"(the model finds no "{}" in this image)", text);
  return prediction.boxes[0];
}

}  // namespace

/// A model of boxes with its inference, or else a finder of objects.
struct Predictor::Parts {
  /// Without a count, it gives all that reach their thresholds.
  [[nodiscard]] std::vector<Prediction> answer(const image::Image& pixels, const std::vector<Query>& queries,
                                               std::optional<int> count, double scale) const {
    if (finder) return infer::answer_with_objects(*finder, slide::Slide(pixels), scale, queries, count);
    return count ? best_boxes_in(pixels, queries, *count, *inference) : all_boxes_in(pixels, queries, *inference);
  }

  [[nodiscard]] std::vector<Prediction> answer(const fs::path& file, const std::vector<Query>& queries,
                                               std::optional<int> count) const {
    const image::Image pixels = image::read_image(file);
    const bool may_know_scale = finder && mpp == 0 && image::open_tiff(file, "r");
    return answer(pixels, queries, count, may_know_scale ? slide::find_scale(slide::Slide(file), 0).mpp : mpp);
  }

  std::shared_ptr<grounding::Model> model = {};
  std::unique_ptr<infer::Inference> inference = {};
  std::unique_ptr<outlining::ObjectFinder> finder = {};
  double mpp = 0;
};

Predictor::Predictor(const fs::path& checkpoint, const PredictorOptions& options) {
  device::RuntimeOptions hardware;
  OptionSet(hardware).assign(
      {{"device", options.device}, {"precision", options.precision}, {"threads", options.threads}});
  const device::Runtime runtime = device::choose_runtime(hardware);
  const device::RuntimeScope scope(runtime);
  if (outlining::is_object_model(checkpoint)) {
    if (options.mpp != 0 && (std::isnan(options.mpp) || options.mpp < 0.02 || options.mpp > 20))
      refuse("mpp must be from 0.02 to 20, not {}", options.mpp);
    const auto network = outlining::load_object_model(checkpoint, runtime.dtype);
    network->to(runtime.device);
    parts_ = std::make_shared<Parts>(
        Parts{.finder = std::make_unique<outlining::ObjectFinder>(network, runtime), .mpp = options.mpp});
    return;
  }
  const grounding::LoadOptions load{.vocab = options.vocab,
                                    .imsize = options.imsize,
                                    .max_query_len = options.max_query_len,
                                    .knowledge_segments = options.knowledge_segments};
  const auto model = compat::open_checkpoint(checkpoint).load_for_inference(load, runtime.dtype);
  model->to(runtime.device);
  parts_ = std::make_shared<Parts>(Parts{model, std::make_unique<infer::Inference>(*model, runtime)});
}

ScoredBox Predictor::locate(const fs::path& image, const std::string& text) const {
  return best_of(predict(image, {{text}})[0], text);
}

ScoredBox Predictor::locate(const ImageView& image, const std::string& text) const {
  return best_of(predict(image, {{text}})[0], text);
}

std::vector<Prediction> Predictor::predict(const fs::path& image, const std::vector<Query>& queries, int count) const {
  return parts_->answer(image, queries, count);
}

std::vector<Prediction> Predictor::predict(const ImageView& image, const std::vector<Query>& queries, int count) const {
  return parts_->answer(image::image_of(image), queries, count, parts_->mpp);
}

std::vector<Prediction> Predictor::find_all(const fs::path& image, const std::vector<Query>& queries) const {
  return parts_->answer(image, queries, std::nullopt);
}

std::vector<Prediction> Predictor::find_all(const ImageView& image, const std::vector<Query>& queries) const {
  return parts_->answer(image::image_of(image), queries, std::nullopt, parts_->mpp);
}

double Predictor::threshold(const std::string& text) const {
  return parts_->finder ? parts_->finder->spec().limits.least_score : parts_->model->spec().threshold_for(text);
}

std::string Predictor::doubt_about(const std::string& text) const {
  return parts_->finder ? "" : parts_->model->spec().trained_texts.doubt_about(text).value_or("");
}

}  // namespace pathvg
