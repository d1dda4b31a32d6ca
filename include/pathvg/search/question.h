#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "pathvg/search/merging.h"
#include "pathvg/tiles/tile_reader.h"

namespace pathvg::search {

/// The texts that are searched for in every slide, with the model that answers them. The texts are encoded only once.
struct Question {
  std::vector<std::string> texts;
  tiles::TileEncoder encoder;
  /// Scores the texts in some tiles, from the features that the encoder gave for them.
  std::function<std::vector<ScannedTile>(std::span<const slide::Tile>, const TensorMap&)> ask;
  std::vector<double> thresholds;      ///< For each text, the least score of a region.
  double least_score = 0;              ///< Below this, `ask` keeps only a tile's best few boxes.
  std::vector<double> fields_of_view;  ///< The tile widths in microns that suit the model; empty if unknown.
  std::vector<std::string> cautions;   ///< Reasons to doubt the answers, as sentences.
  bool scores_whole_tiles = false;     ///< Whether `ask` gives each tile one score, and no boxes within it.
};

/// The texts in their order, each only once.
std::vector<std::string> distinct_texts(std::span<const std::string> texts);

}  // namespace pathvg::search
