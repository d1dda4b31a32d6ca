#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "data/slide/slide.h"
#include "ml/device/runtime.h"
#include "ml/pipeline/batch.h"
#include "ml/tiles/feature_store.h"

namespace pathvg::tiles {

/// Turns a batch of images into named tensors, each with the batch as its first axis.
struct TileEncoder {
  pipeline::Collator collator;
  std::function<TensorMap(const pipeline::Batch&)> encode;
  std::vector<std::string> feature_names;  ///< The names of the tensors that `encode` returns.
  device::Runtime runtime;
  int batch_size = 1;
  /// Whether each computing thread reads and encodes batches of its own. No thread then waits for another after each
  /// layer, and its activations stay in its core's cache. `encode` must be thread-safe.
  bool encodes_on_each_thread = false;
  double centre_share = 1;  ///< How much of a tile's side the encoder sees, around the centre.
};

struct UnreadableTile {
  slide::Tile tile;
  std::string reason;
};

struct TileCounts {
  size_t read = 0;    ///< Tiles that were decoded and encoded.
  size_t stored = 0;  ///< Tiles whose features came from the store.
  std::vector<UnreadableTile> unreadable;
};

/// Where a tile lies on a canvas: its side fills the canvas, and a tile that the slide's edge cuts short is centred.
pipeline::Placement place_tile(const slide::Tile& tile, int canvas);

/// Computes the features of tiles. It calls `use` with each batch of tiles and their features, while other threads read
/// the next ones. Features come from `store` where it has them, and are added to it otherwise; `store` may be null. A
/// tile that cannot be read is noted in `counts` and skipped.
void encode_tiles(const slide::Slide& slide, std::span<const slide::Tile> tiles, const TileEncoder& encoder,
                  FeatureStore* store, TileCounts& counts,
                  const std::function<void(std::span<const slide::Tile>, const TensorMap&)>& use);

}  // namespace pathvg::tiles
