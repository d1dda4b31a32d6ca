#pragma once

#include "apps/search/journal.h"
#include "apps/search/question.h"

namespace pathvg::search {

struct ScanRecord : tiles::TileCounts {
  size_t resumed = 0;  ///< Tiles that the journal already had.
  double seconds = 0;
};

/// Asks a question of a slide's tiles, and skips those that the journal has.
class Scanner {
 public:
  /// `journal` and `store` may be null. All must outlive the scanner.
  Scanner(const slide::Slide& slide, const Question& question, Journal* journal, tiles::FeatureStore* store)
      : slide_(&slide), question_(&question), journal_(journal), store_(store) {}

  /// In the order of `tiles`, without those that cannot be read.
  std::vector<ScannedTile> scan(std::span<const slide::Tile> tiles);
  [[nodiscard]] const ScanRecord& record() const { return record_; }

 private:
  const slide::Slide* slide_;
  const Question* question_;
  Journal* journal_;
  tiles::FeatureStore* store_;
  ScanRecord record_;
};

}  // namespace pathvg::search
