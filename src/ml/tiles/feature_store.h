#pragma once

#include <functional>
#include <optional>

#include "base/core/files.h"
#include "data/slide/tiling.h"
#include "ml/tensors/tensor_map.h"

namespace pathvg::tiles {

/// A disk cache of the features of one slide's tiles under one encoder, in a folder that many slides and processes
/// share. To stay under its size cap it deletes the least recently used slides. If that is not enough, it stops
/// storing.
class FeatureStore {
 public:
  /// `key` is a digest of the slide and the model. Slides that were used after `run_start` are never dropped, or a
  /// folder that outgrows the cap would drop each slide just before the next question needs it.
  FeatureStore(fs::path root, const std::string& key, uintmax_t cap_bytes, fs::file_time_type run_start);

  /// Returns the tile's tensors with these names, or nothing if they are absent or damaged. It is thread-safe.
  [[nodiscard]] std::optional<TensorMap> find(const slide::Tile& tile, const std::vector<std::string>& names,
                                              at::Device device) const;
  /// Stores one tile's features, each of shape [1, ...], unless the store is full.
  void add(const slide::Tile& tile, const TensorMap& features);

 private:
  /// The features are only a cache, so a disk that cannot take them must not end a search.
  void unless_disk_fails(const std::function<void()>& write);
  void open();
  void store(const slide::Tile& tile, const TensorMap& features);
  [[nodiscard]] fs::path file_of(const slide::Tile& tile) const;
  /// Deletes other slides until `wanted` more bytes fit, as far as it may, and returns the bytes that are then in use.
  /// The caller holds the lock.
  [[nodiscard]] uintmax_t make_room(uintmax_t wanted) const;

  fs::path root_;
  fs::path folder_;
  uintmax_t cap_;
  fs::file_time_type run_start_;
  bool is_full_ = false;
};

}  // namespace pathvg::tiles
