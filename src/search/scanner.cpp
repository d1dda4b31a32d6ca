#include "pathvg/search/scanner.h"

#include <ATen/ops/cat.h>

#include <future>

#include "pathvg/core/geometry.h"
#include "pathvg/core/progress.h"
#include "pathvg/core/prefetcher.h"

namespace pathvg {
namespace {

constexpr int most_boxes_a_tile = 50;
constexpr size_t boxes_always_kept = 3;

ImageFeatures row_of(const ImageFeatures& batch, int64_t row) {
  return {{batch.maps.stride8.narrow(0, row, 1), batch.maps.stride16.narrow(0, row, 1), {}},
          {batch.tokens.values.narrow(0, row, 1), {}, batch.tokens.position}};
}

ImageFeatures as_batch(const std::vector<ImageFeatures>& rows) {
  std::array<std::vector<Tensor>, 3> parts;
  for (const auto& [maps, tokens] : rows) {
    parts[0].push_back(maps.stride8);
    parts[1].push_back(maps.stride16);
    parts[2].push_back(tokens.values);
  }
  return {{at::cat(parts[0]), at::cat(parts[1]), {}}, {at::cat(parts[2]), {}, rows[0].tokens.position}};
}

}  // namespace

struct Scanner::Loaded {
  std::vector<Tile> fresh;
  Batch images;
  std::vector<Tile> stored;
  ImageFeatures features;
  std::vector<std::pair<Tile, std::string>> unreadable;
};

Placement Scanner::placement_of(const Tile& tile) const {
  const int canvas = question_->inference.spec().input.imsize;
  const int long_side = cvRound(1.0 * canvas * std::max(tile.window.width, tile.window.height) / tile.side);
  return Placement::centred({tile.window.width, tile.window.height}, std::max(1, long_side), canvas);
}

Scanner::Loaded Scanner::load(std::span<const Tile> tiles) const {
  const Inference& inference = question_->inference;
  Loaded loaded;
  std::vector<Sample> samples;
  std::vector<ImageFeatures> features;
  for (const Tile& tile : tiles) {
    if (auto found = store_ != nullptr ? store_->find(tile, inference.runtime().device) : std::nullopt) {
      loaded.stored.push_back(tile);
      features.push_back(std::move(*found));
      continue;
    }
    try {
      const Placement placement = placement_of(tile);
      samples.push_back({slide_->read(tile.window, placement.scaled), placement, {}, {}});
      loaded.fresh.push_back(tile);
    } catch (const InputError& error) {
      loaded.unreadable.emplace_back(tile, error.what());
    }
  }
  if (!samples.empty()) loaded.images = inference.collate(samples);
  if (!features.empty()) loaded.features = as_batch(features);
  return loaded;
}

std::vector<ScannedTile> Scanner::ask(std::span<const Tile> tiles, const ImageFeatures& features) const {
  std::vector<ScannedTile> scanned;
  std::vector<Placement> placements;
  for (const Tile& tile : tiles) {
    scanned.push_back({tile, {}});
    placements.push_back(placement_of(tile));
  }
  for (const TextFeatures& text : question_->features) {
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

std::vector<ScannedTile> Scanner::scan(std::span<const Tile> tiles) {
  const Stopwatch watch;
  std::map<std::string, ScannedTile> finished;
  std::vector<Tile> pending;
  for (const Tile& tile : tiles) {
    if (const ScannedTile* earlier = journal_->find(tile)) {
      finished[tile.name()] = *earlier;
    } else {
      pending.push_back(tile);
    }
  }
  record_.resumed += finished.size();
  const auto finish = [&](std::span<const Tile> some, const ImageFeatures& features) {
    for (const ScannedTile& scanned : ask(some, features)) journal_->add(finished[scanned.tile.name()] = scanned);
  };
  const int64_t size = question_->batch_size;
  const int64_t batches = (std::ssize(pending) + size - 1) / size;
  const auto load_batch = [&](int64_t batch) {
    return load(std::span(pending).subspan(batch * size, std::min(size, std::ssize(pending) - batch * size)));
  };
  Prefetcher<Loaded> loader(0, batches, load_batch, question_->inference.runtime().loader_workers);
  Progress progress({slide_->path().filename(), "tiles", std::ssize(tiles), std::ssize(finished)});
  for (int64_t batch = 0; batch < batches; ++batch) {
    const Loaded loaded = loader.next();
    if (!loaded.stored.empty()) finish(loaded.stored, loaded.features);
    if (!loaded.fresh.empty()) {
      const ImageFeatures features = question_->inference.encode_images(loaded.images);
      auto storing = std::async(std::launch::async, [&] {
        for (int64_t row = 0; store_ != nullptr && row < std::ssize(loaded.fresh); ++row)
          store_->add(loaded.fresh[row], row_of(features, row));
      });
      finish(loaded.fresh, features);
      storing.get();
    }
    record_.read += loaded.fresh.size();
    record_.stored += loaded.stored.size();
    std::ranges::copy(loaded.unreadable, std::back_inserter(record_.unreadable));
    progress.update(std::ssize(finished));
  }
  record_.seconds += watch.seconds();
  std::vector<ScannedTile> ordered;
  for (const Tile& tile : tiles) {
    if (auto entry = finished.extract(tile.name())) ordered.push_back(std::move(entry.mapped()));
  }
  return ordered;
}

}  // namespace pathvg
