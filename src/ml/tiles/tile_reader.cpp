#include "ml/tiles/tile_reader.h"

#include <ATen/ops/cat.h>

#include <future>

#include "base/core/observer.h"
#include "ml/device/loader.h"

namespace pathvg::tiles {
namespace {

/// One batch of tiles, sorted by where their features will come from.
struct LoadedTiles {
  std::vector<slide::Tile> fresh;
  pipeline::Batch images;  // Of the fresh tiles.
  TensorMap encoded;       // Of the fresh tiles, if the loading thread has also encoded them.
  std::vector<slide::Tile> stored;
  TensorMap features;  // Of the stored tiles.
  std::vector<UnreadableTile> unreadable;
};

image::Image read_centre(const slide::Slide& slide, const slide::Tile& tile, Size size, double share) {
  const Size whole{cvRound(size.width / share), cvRound(size.height / share)};
  const image::Image pixels = slide.read(tile.window, whole);
  return pixels(cv::Rect((whole.width - size.width) / 2, (whole.height - size.height) / 2, size.width, size.height));
}

LoadedTiles load_tiles(const slide::Slide& slide, std::span<const slide::Tile> tiles, const TileEncoder& encoder,
                       const FeatureStore* store) {
  LoadedTiles loaded;
  std::vector<pipeline::Sample> samples;
  std::map<std::string, std::vector<Tensor>> stored_rows;
  for (const slide::Tile& tile : tiles) {
    if (const auto found =
            store != nullptr ? store->find(tile, encoder.feature_names, encoder.runtime.device) : std::nullopt) {
      loaded.stored.push_back(tile);
      for (const auto& [name, tensor] : *found) stored_rows[name].push_back(tensor);
      continue;
    }
    try {
      const pipeline::Placement placement = place_tile(tile, encoder.collator.canvas());
      samples.push_back({.pixels = read_centre(slide, tile, placement.scaled, encoder.centre_share),
                         .placement = placement,
                         .texts = {},
                         .targets = {}});
      loaded.fresh.push_back(tile);
    } catch (const InputError& error) {
      loaded.unreadable.push_back({tile, error.what()});
    }
  }
  if (!samples.empty()) loaded.images = encoder.collator(samples);
  if (!samples.empty() && encoder.encodes_on_each_thread)
    loaded.encoded = encoder.encode(std::exchange(loaded.images, {}));
  for (const auto& [name, rows] : stored_rows) loaded.features[name] = at::cat(rows);
  return loaded;
}

void store_tiles(FeatureStore& store, std::span<const slide::Tile> tiles, const TensorMap& features) {
  for (int64_t row = 0; row < std::ssize(tiles); ++row) {
    TensorMap own;
    for (const auto& [name, tensor] : features) own[name] = tensor.narrow(0, row, 1);
    store.add(tiles[row], own);
  }
}

}  // namespace

pipeline::Placement place_tile(const slide::Tile& tile, int canvas) {
  const int long_side = cvRound(1.0 * canvas * std::max(tile.window.width, tile.window.height) / tile.side);
  return pipeline::Placement::centred({tile.window.width, tile.window.height}, std::max(1, long_side), canvas);
}

void encode_tiles(const slide::Slide& slide, std::span<const slide::Tile> tiles, const TileEncoder& encoder,
                  FeatureStore* store, TileCounts& counts,
                  const std::function<void(std::span<const slide::Tile>, const TensorMap&)>& use) {
  const int64_t size = encoder.batch_size;
  const int64_t batches = (std::ssize(tiles) + size - 1) / size;
  const auto load_batch = [&](int64_t batch) {
    return load_tiles(slide, tiles.subspan(batch * size, std::min(size, std::ssize(tiles) - batch * size)), encoder,
                      store);
  };
  device::Loader<LoadedTiles> loader(
      0, batches, load_batch,
      encoder.encodes_on_each_thread ? encoder.runtime.threads : encoder.runtime.loader_workers);
  for (int64_t batch = 0; batch < batches; ++batch) {
    stop_if_asked();
    const LoadedTiles loaded = loader.next();
    if (!loaded.stored.empty()) use(loaded.stored, loaded.features);
    if (!loaded.fresh.empty()) {
      const TensorMap features = loaded.encoded.empty() ? encoder.encode(loaded.images) : loaded.encoded;
      // The features go to disk while the caller works on them.
      auto storing = std::async(store != nullptr ? std::launch::async : std::launch::deferred,
                                [&, observer = &current_observer()] {
                                  if (store == nullptr) return;
                                  const ObserverScope scope(*observer);
                                  device::use_one_thread();
                                  store_tiles(*store, loaded.fresh, features);
                                });
      use(loaded.fresh, features);
      storing.get();
    }
    counts.read += loaded.fresh.size();
    counts.stored += loaded.stored.size();
    std::ranges::copy(loaded.unreadable, std::back_inserter(counts.unreadable));
  }
}

}  // namespace pathvg::tiles
