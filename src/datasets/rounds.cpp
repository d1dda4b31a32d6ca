#include "pathvg/datasets/rounds.h"

#include <nlohmann/json.hpp>

#include <deque>
#include <map>
#include <set>

#include "copies.h"
#include "pathvg/core/fail.h"
#include "pathvg/core/log.h"
#include "pathvg/datasets/tile_names.h"

namespace pathvg::datasets {
namespace {

/// What a row was cut from: its slide, or else its image.
std::string origin_of(const Annotation& row) {
  const std::optional<TilePlace> place = tile_place(row);
  return place ? place->slide : row.image;
}

}  // namespace

GrowingSet::GrowingSet(fs::path folder) : folder_(std::move(folder)) {
  if (!fs::exists(file_of(0)))
    refuse("{}: does not exist; --add needs a set that import has made", file_of(0).string());
  for (size_t split = 0; split < imported_splits.size(); ++split) {
    if (!fs::exists(file_of(split))) continue;
    refuse_bad_rows(read_jsonl(file_of(split), [&](const Json& row, size_t /*line*/) {
      rows_.push_back(parse_annotation(row));
      lines_.push_back({split, json_line(row)});
    }));
  }
}

fs::path GrowingSet::file_of(size_t split) const { return folder_ / fmt::format("{}.jsonl", imported_splits[split]); }

void GrowingSet::keep_copies() const {
  int round = 1;
  while (fs::exists(folder_ / "rounds" / std::to_string(round))) ++round;
  const fs::path copies = folder_ / "rounds" / std::to_string(round);
  for (size_t split = 0; split < imported_splits.size(); ++split) {
    if (fs::exists(file_of(split))) write_file(copies / file_of(split).filename(), read_file(file_of(split)));
  }
  log_info("the splits as they were are kept in {}", copies.string());
}

std::array<Split, 3> GrowingSet::add(std::vector<Annotation> added) {
  std::set<std::string> replaced;
  for (const Annotation& row : added) replaced.insert(origin_of(row));
  std::map<std::string, size_t> row_of_origin;
  std::map<std::string, size_t> split_of_group;
  std::array<Split, 3> splits;
  std::array<std::string, 3> texts;
  for (size_t index = 0; index < rows_.size(); ++index) {
    const auto& [split, text] = lines_[index];
    const std::string origin = origin_of(rows_[index]);
    row_of_origin[origin] = index;
    if (!rows_[index].group.empty()) split_of_group[rows_[index].group] = split;
    if (replaced.contains(origin)) continue;
    splits[split].rows.push_back(rows_[index]);
    texts[split] += text;
  }
  const std::vector<std::optional<size_t>> originals = find_originals(added, rows_, folder_);
  for (size_t index = 0; Annotation& row : added) {
    size_t split = row.split.empty() ? 0 : std::ranges::find(imported_splits, row.split) - imported_splits.begin();
    if (split_of_group.contains(row.group)) split = split_of_group[row.group];
    if (const std::optional<size_t> original = originals[index++]) split = lines_[*original].split;
    if (const auto earlier = row_of_origin.find(origin_of(row)); earlier != row_of_origin.end()) {
      split = lines_[earlier->second].split;
      row.group = rows_[earlier->second].group;
    }
    texts[split] += json_line(annotation_to_json(row));
    splits[split].rows.push_back(std::move(row));
  }
  keep_copies();
  std::deque<AtomicFile> files;
  for (size_t split = 0; split < texts.size(); ++split) {
    if (!texts[split].empty()) files.emplace_back(file_of(split)).write(texts[split]);
  }
  for (AtomicFile& file : files) file.commit();
  return splits;
}

}  // namespace pathvg::datasets
