#pragma once

#include <fstream>
#include <map>
#include <span>

#include "base/core/json.h"
#include "data/objects/pieces.h"

namespace pathvg::objects {

// The files that keep objects. Each has a line of JSON, and then blocks of bytes with their lengths and checksums.

/// For sending objects between ranks.
std::string to_bytes(std::span<const Object> objects);
std::vector<Object> objects_from_bytes(std::string_view bytes);

/// The file of a search's model number `model`, counted from 0.
fs::path findings_file(const fs::path& folder, size_t model);

/// `notes` is an object, whose keys go into the first line.
void write_findings(const fs::path& path, const Findings& findings, const Json& notes);
/// The first line; an empty object if there is no such file, or no such line.
Json read_notes(const fs::path& path);
Findings read_findings(const fs::path& path);

/// Those of all the models of a search's folder.
Findings read_all_findings(const fs::path& folder);

/// Records each finished tile, so that a killed search loses only those that it was working on.
class TileJournal {
 public:
  /// Goes on from the file if it was written under the same key, and otherwise starts it afresh.
  TileJournal(fs::path path, const std::string& key);

  /// Gives away the tiles that the file already had, by their numbers.
  std::map<size_t, FoundTile> take_earlier() { return std::move(earlier_); }
  void add(size_t number, const FoundTile& tile);

 private:
  fs::path path_;
  std::map<size_t, FoundTile> earlier_;
  std::ofstream file_;
};

}  // namespace pathvg::objects
