#pragma once

#include "pathvg/infer/inference.h"
#include "pathvg/tiles/feature_store.h"
#include "pathvg/search/journal.h"

namespace pathvg {

/// What is asked of every slide, encoded once.
struct Question {
  const Inference& inference;
  std::vector<std::string> texts;
  std::vector<TextFeatures> features;
  double least_score;  ///< Below this, only a tile's best few boxes are kept.
  int batch_size;
};

struct ScanRecord {
  size_t read = 0;     ///< Tiles decoded and encoded.
  size_t stored = 0;   ///< Tiles whose features were in the store.
  size_t resumed = 0;  ///< Tiles that the journal had.
  double seconds = 0;
  std::vector<std::pair<Tile, std::string>> unreadable;  ///< With the reason.
};

/// Takes a slide's tiles through the model, while other threads read the next ones.
class Scanner {
 public:
  /// `store` may be null. All must outlive the scanner.
  Scanner(const Slide& slide, const Question& question, Journal& journal, FeatureStore* store)
      : slide_(&slide), question_(&question), journal_(&journal), store_(store) {}

  /// In the order of `tiles`, without those that cannot be read.
  std::vector<ScannedTile> scan(std::span<const Tile> tiles);
  [[nodiscard]] const ScanRecord& record() const { return record_; }

 private:
  struct Loaded;

  [[nodiscard]] Loaded load(std::span<const Tile> tiles) const;
  [[nodiscard]] Placement placement_of(const Tile& tile) const;
  [[nodiscard]] std::vector<ScannedTile> ask(std::span<const Tile> tiles, const ImageFeatures& features) const;

  const Slide* slide_;
  const Question* question_;
  Journal* journal_;
  FeatureStore* store_;
  ScanRecord record_;
};

}  // namespace pathvg
