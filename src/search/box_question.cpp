#include "pathvg/search/box_question.h"

#include <fmt/ranges.h>

#include "pathvg/core/fail.h"
#include "pathvg/core/geometry.h"
#include "pathvg/infer/inference.h"

namespace pathvg::search {
namespace {

constexpr int tiles_at_once_on_cpu = 4;
constexpr int most_softmax_boxes = 50;
constexpr size_t boxes_always_kept = 3;
/// The heat map shows faint boxes too. No fitted threshold is lower.
constexpr double faint_score = 0.05;

/// Sentences that say why this model's regions for these texts may not be trusted.
std::vector<std::string> cautions_about(const grounding::ModelSpec& spec, std::span<const std::string> texts,
                                        const SearchOptions& options) {
  std::vector<std::string> cautions;
  if (!spec.scores_each_position()) {
    cautions.emplace_back(
        "this checkpoint is of version 1, whose confidence ranks regions but is far too high to count them by; train "
        "on from it with --config finetune.json and --init_from");
  } else if (!spec.thresholds.shared && options.min_score < 0) {
    cautions.push_back(
        fmt::format("this model has no threshold fitted on held-out data, so {} is used", spec.threshold_for("")));
  } else if (!spec.trained_texts.has_negatives) {
    cautions.emplace_back(
        "this model was trained to give one answer, and no row told it that a text is absent, so expect false "
        "regions; train on slides that pathvg import has cut, or with --exhaustive");
  }
  constexpr size_t most_explained = 5;
  std::vector<std::string> doubted;
  for (const std::string& text : texts) {
    const std::optional<std::string> doubt = spec.trained_texts.doubt_about(text);
    if (!doubt) continue;
    if (doubted.size() < most_explained) cautions.push_back(*doubt);
    doubted.push_back(text);
  }
  if (doubted.size() > most_explained)
    cautions.push_back(fmt::format("these texts are also unlike those in training: \"{}\"",
                                   fmt::join(doubted.begin() + most_explained, doubted.end(), "\", \"")));
  if (options.coarse_to_fine)
    cautions.emplace_back("--coarse_to_fine reads only part of the tissue, so counts may be too low");
  return cautions;
}

/// A model with the features of the texts that it is to find.
struct BoxFinder {
  [[nodiscard]] std::vector<ScannedTile> ask(std::span<const slide::Tile> tiles, const TensorMap& tensors) const {
    const auto features = grounding::ImageFeatures::from_tensors(tensors);
    std::vector<ScannedTile> scanned;
    std::vector<pipeline::Placement> placements;
    for (const slide::Tile& tile : tiles) {
      scanned.push_back({tile, {}});
      placements.push_back(tiles::place_tile(tile, model->spec().input.imsize));
    }
    const int most_boxes_a_tile = model->spec().scores_each_position() ? infer::most_boxes : most_softmax_boxes;
    for (const grounding::TextFeatures& text : texts) {
      const auto predictions =
          inference.ground(features, text.repeated(std::ssize(tiles)), placements, most_boxes_a_tile);
      for (size_t row = 0; row < tiles.size(); ++row) {
        std::vector<ScoredBox>& kept = scanned[row].boxes.emplace_back();
        for (const auto& [box, score] : predictions[row].boxes) {
          if (score >= least_score || kept.size() < boxes_always_kept)
            kept.push_back({shifted(box, tiles[row].window.x, tiles[row].window.y), score});
        }
      }
    }
    return scanned;
  }

  std::shared_ptr<grounding::Model> model;
  infer::Inference inference;
  double least_score;
  std::vector<grounding::TextFeatures> texts = {};
};

}  // namespace

void check_searchable(const grounding::Checkpoint& checkpoint) {
  if (const grounding::ModelOptions model = checkpoint.model_options(); !grounding::traits_of(model).has_confidence)
    refuse(
        "{}: a {} model gives one box for every tile and no confidence, so tiles cannot be ranked; train with --model "
        "dense",
        checkpoint.path().string(), model.model);
  if (!checkpoint.spec().scores_each_position() && checkpoint.config().value("aug_window", Json()) == 0)
    refuse(
        "{}: this model never saw an image without its target, so its confidence is high everywhere; "
        "train on from it with --config finetune.json and --init_from",
        checkpoint.path().string());
}

Question box_question(std::shared_ptr<grounding::Model> model, std::span<const std::string> texts,
                      const SearchOptions& options, const device::Runtime& runtime, int batch_size) {
  const double least_score = options.min_score < 0 ? faint_score : std::min(options.min_score, faint_score);
  const infer::Inference inference(*model, runtime);
  const auto finder = std::make_shared<BoxFinder>(BoxFinder{std::move(model), inference, least_score});
  const grounding::ModelSpec& spec = inference.spec();
  const std::vector<std::string> distinct = distinct_texts(texts);
  std::vector<double> thresholds;
  for (const std::string& text : distinct) {
    const Query query{text};
    finder->texts.push_back(inference.encode_queries({&query, 1}));
    thresholds.push_back(options.min_score < 0 ? spec.threshold_for(text) : options.min_score);
  }
  const auto encode = [finder](const pipeline::Batch& batch) {
    return finder->inference.encode_images(batch).to_tensors();
  };
  return {.texts = distinct,
          .encoder = {.collator = inference.collator(),
                      .encode = encode,
                      .feature_names = inference.model().image_feature_names(),
                      .runtime = runtime,
                      .batch_size = runtime.batch_size(batch_size, tiles_at_once_on_cpu)},
          .ask = std::bind_front(&BoxFinder::ask, finder),
          .thresholds = thresholds,
          .least_score = least_score,
          .fields_of_view = spec.fields_of_view,
          .cautions = cautions_about(spec, distinct, options)};
}

}  // namespace pathvg::search
