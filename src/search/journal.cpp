#include "pathvg/search/journal.h"

#include <nlohmann/json.hpp>

#include "pathvg/core/fail.h"
#include "pathvg/core/log.h"

namespace pathvg {
namespace {

constexpr int journal_version = 1;

std::string journal_line(const ScannedTile& scanned) {
  const auto& [window, side] = scanned.tile;
  Json line = {{"tile", {window.x, window.y, window.width, window.height, side}}};
  for (const std::vector<ScoredBox>& boxes : scanned.boxes) {
    Json& list = line["boxes"].emplace_back(Json::array());
    for (const auto& [box, score] : boxes) list.push_back({box.x1, box.y1, box.x2, box.y2, score});
  }
  return json_line(line);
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

}  // namespace

Journal::Journal(fs::path path, const std::string& key, size_t texts) : path_(std::move(path)) {
  const Json header = {{"version", journal_version}, {"key", key}};
  if (bool is_ours = false; fs::exists(path_)) {
    // A kill can tear the last line, whose tile is simply scanned again.
    std::ignore = read_jsonl(path_, [&](const Json& row, size_t line) {
      if (line == 1) is_ours = row == header;
      if (line == 1 || !is_ours) return;
      const ScannedTile scanned = parse_journal_line(row, texts);
      earlier_[scanned.tile.name()] = scanned;
    });
  }
  if (!earlier_.empty()) logger().info("going on after {} finished tiles", earlier_.size());
  AtomicFile whole(path_);
  whole.write(json_line(header));
  for (const auto& [name, scanned] : earlier_) whole.write(journal_line(scanned));
  whole.commit();
  file_.open(path_, std::ios::app);
}

const ScannedTile* Journal::find(const Tile& tile) const {
  const auto found = earlier_.find(tile.name());
  return found == earlier_.end() ? nullptr : &found->second;
}

void Journal::add(const ScannedTile& scanned) {
  if (!(file_ << journal_line(scanned) << std::flush))
    fail("{}: cannot write: {}", path_.string(), std::system_category().message(errno));
}

}  // namespace pathvg
