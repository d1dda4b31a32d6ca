#pragma once

#include <optional>

#include "pathvg/core/files.h"
#include "pathvg/grounding/visual_encoder.h"
#include "pathvg/slide/tiling.h"

namespace pathvg {

/// The text-independent features of one slide's tiles under one model, in a folder that many slides and processes
/// share. To stay under its cap it drops the slides that were used longest ago, and then stores no more.
class FeatureStore {
 public:
  /// `key` is a digest of the slide and the model. Slides that were used after `run_start` are never dropped, or a
  /// folder that outgrows the cap would drop each slide just before the next question needs it.
  FeatureStore(fs::path root, const std::string& key, uintmax_t cap_bytes, fs::file_time_type run_start);

  /// Nothing if they are absent or damaged. Several threads may call it at once.
  [[nodiscard]] std::optional<ImageFeatures> find(const Tile& tile, at::Device device) const;
  /// The features of a batch of one.
  void add(const Tile& tile, const ImageFeatures& features);

 private:
  [[nodiscard]] fs::path file_of(const Tile& tile) const;
  /// Counts the bytes in use afresh, and drops other slides until `wanted` more fit. The caller holds the lock.
  [[nodiscard]] uintmax_t make_room(uintmax_t wanted) const;

  fs::path root_;
  fs::path folder_;
  uintmax_t cap_;
  fs::file_time_type run_start_;
  bool is_full_ = false;
};

}  // namespace pathvg
