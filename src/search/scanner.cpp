#include "pathvg/search/scanner.h"

#include "pathvg/core/geometry.h"
#include "pathvg/core/progress.h"

namespace pathvg::search {
namespace {

constexpr int most_softmax_boxes = 50;
constexpr size_t boxes_always_kept = 3;

}  // namespace

std::vector<ScannedTile> Scanner::ask(std::span<const slide::Tile> tiles,
                                      const grounding::ImageFeatures& features) const {
  std::vector<ScannedTile> scanned;
  std::vector<pipeline::Placement> placements;
  for (const slide::Tile& tile : tiles) {
    scanned.push_back({tile, {}});
    placements.push_back(tiles::place_tile(tile, question_->inference.spec().input.imsize));
  }
  const int most_boxes_a_tile =
      question_->inference.spec().scores_each_position() ? infer::most_boxes : most_softmax_boxes;
  for (const grounding::TextFeatures& text : question_->features) {
    const auto predictions =
        question_->inference.ground(features, text.repeated(std::ssize(tiles)), placements, most_boxes_a_tile);
    for (size_t row = 0; row < tiles.size(); ++row) {
      std::vector<ScoredBox>& kept = scanned[row].boxes.emplace_back();
      for (const auto& [box, score] : predictions[row].boxes) {
        if (score >= question_->least_score || kept.size() < boxes_always_kept)
          kept.push_back({shifted(box, tiles[row].window.x, tiles[row].window.y), score});
      }
    }
  }
  return scanned;
}

std::vector<ScannedTile> Scanner::scan(std::span<const slide::Tile> tiles) {
  const Stopwatch watch;
  std::map<std::string, ScannedTile> finished;
  std::vector<slide::Tile> pending;
  for (const slide::Tile& tile : tiles) {
    if (const ScannedTile* earlier = journal_ != nullptr ? journal_->find(tile) : nullptr) {
      finished[tile.name()] = *earlier;
    } else {
      pending.push_back(tile);
    }
  }
  record_.resumed += finished.size();
  const infer::Inference& inference = question_->inference;
  const tiles::TileEncoder encoder{
      .collator = inference.collator(),
      .encode = [&](const pipeline::Batch& batch) { return inference.encode_images(batch).to_tensors(); },
      .feature_names = inference.model().image_feature_names(),
      .runtime = inference.runtime(),
      .batch_size = question_->batch_size};
  Progress progress(
      {.label = slide_->path().filename(), .unit = "tiles", .total = std::ssize(tiles), .done = std::ssize(finished)});
  tiles::encode_tiles(*slide_, pending, encoder, store_, record_,
                      [&](std::span<const slide::Tile> some, const TensorMap& features) {
                        for (const ScannedTile& scanned : ask(some, grounding::ImageFeatures::from_tensors(features))) {
                          finished[scanned.tile.name()] = scanned;
                          if (journal_ != nullptr) journal_->add(scanned);
                        }
                        progress.update(std::ssize(finished));
                      });
  record_.seconds += watch.seconds();
  std::vector<ScannedTile> ordered;
  for (const slide::Tile& tile : tiles) {
    if (auto entry = finished.extract(tile.name())) ordered.push_back(std::move(entry.mapped()));
  }
  return ordered;
}

}  // namespace pathvg::search
