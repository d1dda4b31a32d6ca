#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "apps/search/counting.h"
#include "apps/search/merging.h"
#include "ml/tiles/tile_reader.h"

namespace pathvg::search {

/// The texts that are searched for in every slide, with the model that answers them. The texts are encoded only once.
struct Question {
  std::vector<std::string> texts;
  tiles::TileEncoder encoder;
  /// Scores the texts and then the rivals in some tiles, from the features that the encoder gave for them.
  std::function<std::vector<ScannedTile>(std::span<const slide::Tile>, const TensorMap&)> ask;
  std::vector<double> thresholds;         ///< For each text and each rival, the least score of a region.
  double least_score = 0;                 ///< Below this, `ask` keeps only a tile's best few boxes.
  std::vector<double> fields_of_view;     ///< The tile widths in microns that suit the model; empty if unknown.
  std::vector<std::string> cautions;      ///< Reasons to doubt the answers, as sentences.
  bool scores_whole_tiles = false;        ///< Whether `ask` gives each tile one score, and no boxes within it.
  std::vector<Tally> blank_tallies = {};  ///< For each text, what is known of its count before any slide is seen.
  /// The model's other classes, which are looked for only so that their objects are not counted under the texts.
  std::vector<std::string> rivals = {};
  /// Takes the boxes of each text and rival, and leaves each object to one of them.
  std::function<void(std::vector<std::vector<ScoredBox>>&)> settle_classes = {};
  /// For each text, the part of the slide that its position words name, in fractions. The model would apply such words
  /// to each tile, so it gets the text without them.
  std::vector<Box> parts = {};
};

/// The texts in their order, each only once.
std::vector<std::string> distinct_texts(std::span<const std::string> texts);

}  // namespace pathvg::search
