#include "apps/search/box_question.h"

#include <fmt/ranges.h>

#include "base/core/fail.h"
#include "base/geometry/geometry.h"
#include "base/text/position_words.h"
#include "grounding/infer/inference.h"
#include "grounding/infer/one_class.h"

namespace pathvg::search {
namespace {

constexpr int tiles_at_once_on_cpu = 4;
constexpr size_t boxes_always_kept = 3;
/// The heat map shows faint boxes too. No fitted threshold is lower.
constexpr double faint_score = 0.05;

/// Why the number of a text's regions would be no count of anything; empty if it is one.
std::string why_no_count(const grounding::ModelSpec& spec, const std::string& text, const SearchOptions& options) {
  const text::TrainedTexts& trained = spec.trained_texts;
  if (!spec.scores_each_position())
    return "this checkpoint is of version 1, whose confidence only ranks regions; train on from it with --config "
           "finetune.json and --init_from";
  if (!trained.has_negatives)
    return "no row told this model that a text is absent, so it only ranks regions; train on slides that pathvg import "
           "has cut, or with --exhaustive";
  if (!trained.find(text)) return "the model was not taught this text, so it only ranks regions for it";
  if (text::names_part_of_image(text) && !trained.is_class_list())
    return "position words name only a rough part of the slide; outline that part for --region";
  if (!spec.thresholds.shared && options.min_score < 0)
    return "no threshold was fitted on held-out data; train with more targets, or choose one with --min_score";
  return options.coarse_to_fine ? "a search with --coarse_to_fine reads only part of the tissue" : "";
}

Tally blank_tally(const grounding::ModelSpec& spec, const std::string& text, double threshold,
                  const SearchOptions& options) {
  Tally tally{.text = text, .outline = "", .why_no_count = why_no_count(spec, text, options), .threshold = threshold};
  // The figures of the shared threshold are of all texts together, and say nothing of one among several.
  const bool is_its_own =
      spec.trained_texts.count == 1 || std::ranges::any_of(spec.thresholds.by_text, [&](const auto& entry) {
        return spec.trained_texts.find(entry.first) == spec.trained_texts.find(text);
      });
  if (tally.why_no_count.empty() && is_its_own && threshold == spec.threshold_for(text))
    tally.validation = spec.threshold_fitted_for(text);
  return tally;
}

std::vector<std::string> doubts_about(const text::TrainedTexts& trained, std::span<const std::string> texts) {
  constexpr size_t most_explained = 5;
  std::vector<std::string> cautions;
  std::vector<std::string> doubted;
  for (const std::string& text : texts) {
    const std::optional<std::string> doubt = trained.doubt_about(text);
    if (!doubt) continue;
    if (doubted.size() < most_explained) cautions.push_back(*doubt);
    doubted.push_back(text);
  }
  if (doubted.size() > most_explained)
    cautions.push_back(fmt::format("these texts are also unlike those in training: \"{}\"",
                                   fmt::join(doubted.begin() + most_explained, doubted.end(), "\", \"")));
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
    const std::optional<int> most = model->most_boxes();
    for (const grounding::TextFeatures& text : texts) {
      const auto predictions = inference.ground(features, text.repeated(std::ssize(tiles)), placements,
                                                most.value_or(infer::usual_boxes), most ? HUGE_VAL : least_score);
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
  // Rivals serve the count, and a search that zooms in has none.
  const std::vector<std::string> all = options.coarse_to_fine ? distinct : spec.trained_texts.with_rivals(distinct);
  std::vector<Box> parts;
  std::vector<double> fitted;
  std::vector<double> thresholds;
  std::vector<Tally> tallies;
  for (const std::string& text : all) {
    const text::PlacedText placed =
        spec.trained_texts.is_class_list() ? text::PlacedText{text} : text::split_off_position(text);
    parts.push_back(placed.where);
    const Query query{placed.what};
    finder->texts.push_back(inference.encode_queries({&query, 1}));
    fitted.push_back(spec.threshold_for(text));
    thresholds.push_back(options.min_score < 0 ? fitted.back() : options.min_score);
    if (tallies.size() < distinct.size()) tallies.push_back(blank_tally(spec, text, thresholds.back(), options));
  }
  const auto settle_classes = [trained = spec.trained_texts, all, fitted](std::vector<std::vector<ScoredBox>>& boxes) {
    infer::keep_one_class_each(
        boxes, fitted, [&](size_t one, size_t other) { return trained.exclude_each_other(all[one], all[other]); });
  };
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
          .cautions = doubts_about(spec.trained_texts, distinct),
          .blank_tallies = tallies,
          .rivals = {all.begin() + std::ssize(distinct), all.end()},
          .settle_classes = settle_classes,
          .parts = parts};
}

}  // namespace pathvg::search
