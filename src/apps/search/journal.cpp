#include "apps/search/journal.h"

#include <nlohmann/json.hpp>

#include "base/core/fail.h"
#include "base/core/log.h"

namespace pathvg::search {
namespace {

constexpr int journal_version = 1;

Json journal_line(const ScannedTile& scanned) {
  const auto& [window, side] = scanned.tile;
  Json line = {{"tile", {window.x, window.y, window.width, window.height, side}}};
  for (const std::vector<ScoredBox>& boxes : scanned.boxes) {
    Json& list = line["boxes"].emplace_back(Json::array());
    for (const auto& [box, score] : boxes) list.push_back({box.x1, box.y1, box.x2, box.y2, score});
  }
  return line;
}

ScannedTile parse_journal_line(const Json& line, size_t texts) try {
  const auto [x, y, width, height, side] = line.at("tile").get<std::array<int, 5>>();
  ScannedTile scanned{{{x, y, width, height}, side}, {}};
  for (size_t text = 0; text < texts; ++text) {
    scanned.boxes.emplace_back();
    for (const auto& [x1, y1, x2, y2, score] : line.at("boxes").at(text).get<std::vector<std::array<double, 5>>>())
      scanned.boxes.back().push_back({{x1, y1, x2, y2}, score});
  }
  return scanned;
} catch (const Json::exception& error) {
  refuse("{}", error.what());
}

/// The finished tiles of a journal with this key. Another search's journal is replaced by an empty one.
std::map<std::string, ScannedTile> resume_or_restart(const fs::path& path, const std::string& key, size_t texts) {
  const Json header = {{"version", journal_version}, {"key", key}};
  std::map<std::string, ScannedTile> finished;
  bool has_same_key = false;
  if (fs::exists(path) && !fs::is_empty(path)) {
    Json version;
    read_journal(path, [&](const Json& row, size_t line) {
      if (line == 1 && row.contains("key")) version = row.value("version", Json());
      if (line == 1) has_same_key = row == header;
      if (line == 1 || !has_same_key) return;
      const ScannedTile scanned = parse_journal_line(row, texts);
      finished[scanned.tile.name()] = scanned;
    });
    if (version.is_null())
      refuse("{}: was not written by pathvg search, and would be replaced; move it away, or write somewhere else",
             path.string());
    within(path.string(), [&] { check_format_version("journal", version, journal_version); });
  }
  if (!has_same_key) write_file(path, json_line(header));
  if (!finished.empty()) log_info("going on after {} finished tiles", finished.size());
  return finished;
}

}  // namespace

Journal::Journal(const fs::path& path, const std::string& key, size_t texts)
    : earlier_(resume_or_restart(path, key, texts)), file_(path) {}

const ScannedTile* Journal::find(const slide::Tile& tile) const {
  const auto found = earlier_.find(tile.name());
  return found == earlier_.end() ? nullptr : &found->second;
}

void Journal::add(const ScannedTile& scanned) { file_.add(journal_line(scanned)); }

}  // namespace pathvg::search
