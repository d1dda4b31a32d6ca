#include "data/importers/rounds.h"

#include <deque>
#include <set>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/patients.h"
#include "base/core/strings.h"
#include "base/image/image.h"
#include "base/text/trained_texts.h"
#include "data/importers/copies.h"
#include "data/importers/dividing.h"
#include "data/splits/independence.h"
#include "data/splits/tile_names.h"

namespace pathvg::datasets {
namespace {

/// What a row was cut from: its slide, or else its image.
std::string origin_of(const Annotation& row) {
  const std::optional<TilePlace> place = tile_place(row);
  return place ? place->slide : row.image;
}

/// Whether somebody said whose the row is, in a way that its name does not.
bool has_stated_patient(const Annotation& row) {
  const bool is_file_name = row.group == origin_of(row) || image::has_image_extension(row.group);
  return !row.group.empty() && !is_file_name && patient_in_name(row.group).empty();
}

/// The first expressions by their text_key, if they are names of classes.
std::map<std::string, std::string> classes_of(const std::vector<Annotation>& rows) {
  std::set<std::string> texts;
  for (const Annotation& row : rows) texts.insert(row.expressions[0]);
  std::map<std::string, std::string> classes;
  if (!names_classes(texts, rows.size())) return classes;
  for (const std::string& text : texts) classes.emplace(text::text_key(text), text);
  return classes;
}

std::vector<std::string> missing_from(const std::map<std::string, std::string>& own,
                                      const std::map<std::string, std::string>& other) {
  std::vector<std::string> missing;
  for (const auto& [key, text] : other) {
    if (!own.contains(key)) missing.push_back(text);
  }
  return missing;
}

}  // namespace

GrowingSet::GrowingSet(fs::path folder) : folder_(std::move(folder)) {
  if (fs::exists(folder_ / unfinished_round)) take_back_unfinished_round();
  if (!fs::exists(file_of(0)))
    refuse("{}: does not exist; --add needs a set that import has made", file_of(0).string());
  Split all;
  for (size_t split = 0; split < imported_splits.size(); ++split) {
    if (!fs::exists(file_of(split))) continue;
    refuse_bad_rows(read_jsonl(file_of(split), [&](const Json& row, size_t /*line*/) {
      all.rows.push_back(parse_annotation(row));
      lines_.push_back({split, row});
    }));
  }
  group_by_known_names(all);
  rows_ = std::move(all.rows);
}

fs::path GrowingSet::file_of(size_t split) const { return folder_ / fmt::format("{}.jsonl", imported_splits[split]); }

void GrowingSet::take_back_unfinished_round() const {
  const fs::path copies = folder_ / "rounds" / fs::path(read_file(folder_ / unfinished_round)).filename();
  if (!fs::exists(copies / file_of(0).filename()))
    refuse("{}: is needed to take back an unfinished import --add, and is gone", copies.string());
  for (size_t split = 0; split < imported_splits.size(); ++split) {
    const fs::path copy = copies / file_of(split).filename();
    fs::exists(copy) ? write_file(file_of(split), read_file(copy)) : static_cast<void>(fs::remove(file_of(split)));
  }
  fs::remove(folder_ / unfinished_round);
  log_info("took back the unfinished round of an earlier import");
}

void GrowingSet::replace_splits(const std::array<std::string, 3>& texts) const {
  int round = 1;
  while (fs::exists(folder_ / "rounds" / std::to_string(round))) ++round;
  const fs::path copies = folder_ / "rounds" / std::to_string(round);
  std::deque<AtomicFile> files;
  for (size_t split = 0; split < texts.size(); ++split) {
    if (fs::exists(file_of(split))) write_file(copies / file_of(split).filename(), read_file(file_of(split)));
    files.emplace_back(file_of(split)).write(texts[split]);
  }
  log_info("the splits as they were are kept in {}", copies.string());
  write_file(folder_ / unfinished_round, std::to_string(round));
  for (size_t split = 0; split < texts.size(); ++split)
    texts[split].empty() ? static_cast<void>(fs::remove(file_of(split))) : files[split].commit();
  fs::remove(folder_ / unfinished_round);
}

void GrowingSet::refuse_unnamed_patient(const Annotation& row) const {
  for (size_t index = 0; index < rows_.size(); ++index) {
    if (lines_[index].split > 0 && has_stated_patient(rows_[index]))
      refuse(
          "{}: may be of a patient in val or test, and nothing says whose it is; name its patient in a column patient "
          "of the table or of a manifest for --slide, or with --group_pattern",
          origin_of(row));
  }
}

void GrowingSet::choose_splits(std::vector<Annotation>& added) const {
  std::map<std::string, size_t> row_of_origin;
  std::map<std::string, size_t> row_of_group;
  for (size_t index = 0; index < rows_.size(); ++index) {
    row_of_origin[origin_of(rows_[index])] = index;
    row_of_group[ascii_lower(rows_[index].group.empty() ? base_name(rows_[index].image) : rows_[index].group)] = index;
  }
  const std::vector<std::optional<size_t>> originals = find_originals(added, rows_, folder_);
  const Annotation* unnamed = nullptr;
  for (size_t index = 0; Annotation& row : added) {
    const std::string origin = origin_of(row);
    std::optional<size_t> earlier = originals[index++];
    if (const auto found = row_of_origin.find(origin); found != row_of_origin.end()) earlier = found->second;
    if (const auto found = row_of_group.find(ascii_lower(row.group)); !earlier && found != row_of_group.end())
      earlier = found->second;
    if (earlier) {
      row.split = imported_splits[lines_[*earlier].split];
      if (!rows_[*earlier].group.empty()) row.group = rows_[*earlier].group;
    } else if (row.split.empty()) {
      const bool is_named = has_stated_patient(row) || !patient_in_name(row.group).empty();
      if (!is_named) unnamed = &row;
      row.split = imported_splits[0];
    }
  }
  if (unnamed != nullptr) refuse_unnamed_patient(*unnamed);
}

/// Nobody looked for one round's classes in the images of another round.
void GrowingSet::note_unlabelled_texts(std::vector<Annotation>& added) {
  const auto earlier = classes_of(rows_);
  const auto later = classes_of(added);
  std::set<std::string> images;
  for (Annotation& row : added) {
    if (images.insert(row.image).second) row.unlabelled = missing_from(later, earlier);
  }
  const std::vector<std::string> newcomers = missing_from(earlier, later);
  images.clear();
  for (size_t index = 0; index < rows_.size() && !newcomers.empty(); ++index) {
    std::vector<std::string>& texts = rows_[index].unlabelled;
    if (!images.insert(rows_[index].image).second) continue;
    texts.insert(texts.end(), newcomers.begin(), newcomers.end());
    lines_[index].json["unlabelled_texts"] = texts;
  }
}

std::array<Split, 3> GrowingSet::add(Split added, const std::function<void()>& before_writing) {
  if (has_own_splits(added)) {
    const std::array<Split, 3> apart = divide_by_own_splits(std::exchange(added, {}));
    for (const Split& part : apart) added.rows.insert(added.rows.end(), part.rows.begin(), part.rows.end());
  }
  choose_splits(added.rows);
  note_unlabelled_texts(added.rows);
  std::set<std::string> replaced;
  for (const Annotation& row : added.rows) replaced.insert(origin_of(row));

  std::array<Split, 3> splits;
  std::array<std::string, 3> texts;
  for (size_t index = 0; index < rows_.size(); ++index) {
    const auto& [split, json] = lines_[index];
    if (replaced.contains(origin_of(rows_[index]))) continue;
    splits[split].rows.push_back(rows_[index]);
    texts[split] += json_line(json);
  }
  for (Annotation& row : added.rows) {
    const size_t split = std::ranges::find(imported_splits, row.split) - imported_splits.begin();
    texts[split] += json_line(annotation_to_json(row));
    splits[split].rows.push_back(std::move(row));
  }
  before_writing();
  replace_splits(texts);
  return splits;
}

}  // namespace pathvg::datasets
