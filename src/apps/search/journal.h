#pragma once

#include <map>

#include "apps/search/merging.h"
#include "base/core/journal.h"

namespace pathvg::search {

/// Records each finished tile on disk, so that a killed search loses only the tiles that it was working on.
class Journal {
 public:
  /// Resumes from the file if it was written under the same `key`, and otherwise starts it afresh.
  Journal(const fs::path& path, const std::string& key, size_t texts);

  /// Returns the tile's boxes from an earlier search, or null if that search did not finish the tile.
  [[nodiscard]] const ScannedTile* find(const slide::Tile& tile) const;
  void add(const ScannedTile& scanned);

 private:
  std::map<std::string, ScannedTile> earlier_;
  JournalWriter file_;
};

}  // namespace pathvg::search
