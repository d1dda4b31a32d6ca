#pragma once

#include <fstream>
#include <map>

#include "pathvg/search/merging.h"

namespace pathvg {

/// The tiles that a search has finished, on disk, so that a kill loses only those in hand.
class Journal {
 public:
  /// Takes up the file if it was written under the same `key`, and otherwise starts it afresh.
  Journal(fs::path path, const std::string& key, size_t texts);

  /// Null if the tile is not finished.
  [[nodiscard]] const ScannedTile* find(const Tile& tile) const;
  void add(const ScannedTile& scanned);

 private:
  fs::path path_;
  std::map<std::string, ScannedTile> earlier_;
  std::ofstream file_;
};

}  // namespace pathvg
