#include "apps/search/scanner.h"

#include "base/core/progress.h"

namespace pathvg::search {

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
  Progress progress(
      {.label = slide_->path().filename(), .unit = "tiles", .total = std::ssize(tiles), .done = std::ssize(finished)});
  tiles::encode_tiles(*slide_, pending, question_->encoder, store_, record_,
                      [&](std::span<const slide::Tile> some, const TensorMap& features) {
                        for (const ScannedTile& scanned : question_->ask(some, features)) {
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
