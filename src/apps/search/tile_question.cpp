#include "apps/search/tile_question.h"

#include "base/core/fail.h"
#include "base/core/strings.h"
#include "base/text/position_words.h"
#include "ml/tiles/vit_tile_encoder.h"

namespace pathvg::search {
namespace {

/// vectors: [N, D]
Tensor unit_rows(const Tensor& vectors) { return vectors / vectors.norm(2, 1, true).clamp_min(1e-12); }

/// cosines: [tiles, texts], float64 on the CPU.
std::vector<ScannedTile> whole_tile_boxes(std::span<const slide::Tile> tiles, const Tensor& cosines) {
  const auto scores = cosines.accessor<double, 2>();
  std::vector<ScannedTile> scanned;
  for (int64_t row = 0; const slide::Tile& tile : tiles) {
    scanned.push_back({tile, {}});
    for (int64_t text = 0; text < scores.size(1); ++text)
      scanned.back().boxes.push_back({{slide::box_of(tile.window), scores[row][text]}});
    ++row;
  }
  return scanned;
}

}  // namespace

Question tile_question(tiles::TileEncoder encoder, encoders::PretrainedClipText& text_tower,
                       std::span<const std::string> texts, const SearchOptions& options) {
  const std::vector<std::string> distinct = distinct_texts(texts);
  std::vector<Tensor> vectors;
  std::vector<Tally> tallies;
  std::vector<Box> parts;
  for (const std::string& text : distinct) {
    if (trim(text).empty()) refuse("the text is empty");
    const text::PlacedText placed = text::split_off_position(text);
    parts.push_back(placed.where);
    vectors.push_back(text_tower.embed(placed.what));
    tallies.push_back({.text = text,
                       .outline = "",
                       .why_no_count = "an encoder ranks whole tiles, which are no objects",
                       .threshold = options.min_score});
  }
  const Tensor directions = unit_rows(at::stack(vectors).to(at::kDouble)).t();  // [D, texts]
  const auto ask = [directions](std::span<const slide::Tile> tiles, const TensorMap& features) {
    return whole_tile_boxes(tiles,
                            unit_rows(features.at(tiles::embedding_name).to(at::kCPU, at::kDouble)).mm(directions));
  };
  const double field_at_20x = encoder.collator.canvas() * slide::mpp_at(20);
  // Without --min_score, the threshold is -1, which every cosine reaches.
  return {.texts = distinct,
          .encoder = std::move(encoder),
          .ask = ask,
          .thresholds = std::vector<double>(distinct.size(), options.min_score),
          .fields_of_view = {field_at_20x},
          .cautions = {"these are tile scores and not tight boxes: each region is a whole tile, and its score is the "
                       "cosine between the tile and the text. Some tiles rank first even where the text is absent"},
          .scores_whole_tiles = true,
          .blank_tallies = tallies,
          .parts = parts};
}

}  // namespace pathvg::search
