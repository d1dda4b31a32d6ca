#pragma once

#include <nlohmann/json.hpp>

#include "ml/tiles/feature_file.h"

namespace pathvg::reports {

/// What a model's features must be like.
struct FeatureKind {
  int64_t width = 0;
  std::string encoder;       ///< Empty where the files do not say.
  double tile_microns = 0;   ///< A tile's side; 0 where unknown.
  Json embedding = nullptr;  ///< If pathvg made the features, the settings of `embed` that make more of them.

  std::string weights = {};  ///< A digest of the encoder; empty where the files do not say.
  std::string recipe = {};  ///< As in tiles::FeatureKeys, and so is the precision. They serve where `weights` is empty.
  std::string precision = {};

  static FeatureKind of(const tiles::FeatureFileInfo& info);
  /// Refuses features that were made in another way: from other weights, or with another pooling or size of tile.
  void check(const tiles::FeatureFileInfo& info) const;
};

}  // namespace pathvg::reports
