#include "data/splits/data_set.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/core/digest.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "data/splits/folds.h"
#include "data/splits/image_files.h"
#include "data/splits/independence.h"

namespace pathvg::datasets {
namespace {

std::vector<std::string> split_folders(const DataOptions& data) {
  if (data.split_root.empty()) return {data.data_root};
  if (data.dataset.empty()) return {data.split_root};
  return {data.split_root, fs::path(data.split_root) / data.dataset};
}

std::vector<std::string> split_file_names(const DataOptions& data, const std::string& name) {
  std::vector<std::string> names{name + ".jsonl", name + ".pth", "refpath_" + name + ".pth"};
  if (name == "val") names.insert(names.begin() + 1, "validation.jsonl");
  if (!data.dataset.empty() && data.dataset != "refpath") names.push_back(data.dataset + "_" + name + ".pth");
  return names;
}

bool is_split_path(const std::string& name) {
  const std::string extension = ascii_lower(fs::path(name).extension().string());
  return name.find('/') != std::string::npos || extension == ".jsonl" || extension == ".pth";
}

std::vector<fs::path> split_files(const DataOptions& data, const std::string& name) {
  if (is_split_path(name) && fs::exists(name)) return {name};
  std::vector<fs::path> files;
  for (const fs::path folder : split_folders(data)) {
    for (const std::string& file : is_split_path(name) ? std::vector{name} : split_file_names(data, name)) {
      if (fs::exists(folder / file)) files.push_back(folder / file);
    }
  }
  return files;
}

/// Whether two rows are equal, apart from what conversion to .pth loses.
bool same_row(const Annotation& one, const Annotation& other) {
  const Annotation a = as_pth_row(one);
  const Annotation b = as_pth_row(other);
  return base_name(a.image) == base_name(b.image) && a.box == b.box && a.knowledge == b.knowledge &&
         (a.expressions == b.expressions || a.expressions[0] == other.expressions[0]);
}

}  // namespace

bool is_transcp_set(const std::string& dataset) {
  return std::ranges::count(split("unc unc+ gref gref_umd referit flickr", ' '), dataset) > 0;
}

DataSet::DataSet(DataOptions options, RowReader read_rows) : options_(std::move(options)), read_rows_(read_rows) {
  if (options_.folds == 1) refuse("folds must be at least 2, or 0 for no cross-validation");
  if (options_.folds == 0 && options_.fold > 0) refuse("--fold needs --folds, the number of folds");
  if (options_.folds > 0 && options_.fold >= options_.folds)
    refuse("{} folds are numbered from 0 to {}, so there is no fold {}", options_.folds, options_.folds - 1,
           options_.fold);
}

bool DataSet::has_split(const std::string& name) const {
  const bool is_fold = options_.folds > 0 && name == fold_split_name;
  return !split_files(options_, is_fold ? options_.train_split : name).empty();
}

std::string DataSet::folded_rows() const {
  const Split whole = read_whole_split(options_.train_split, BadRows::refuse);
  return sha1(fmt::format("{} {}", fingerprint(whole), assign_folds(whole, options_.folds))).substr(0, 16);
}

Split DataSet::join_test_splits() const {
  Split joined = open_split("testA");
  const Split second = open_split("testB");
  joined.name = "val";
  joined.exhaustive &= second.exhaustive;
  joined.source += " + " + second.source;
  joined.rows.insert(joined.rows.end(), second.rows.begin(), second.rows.end());
  return joined;
}

Split DataSet::open_split(const std::string& name, BadRows bad_rows) const {
  const bool is_fold = name == fold_split_name;
  if (options_.folds == 0 || (!is_fold && name != options_.train_split)) return read_whole_split(name, bad_rows);
  Split split = read_whole_split(options_.train_split, bad_rows);
  const std::vector<int> fold_of = assign_folds(split, options_.folds);
  std::vector<Annotation> kept;
  for (size_t row = 0; row < fold_of.size(); ++row) {
    if ((fold_of[row] == options_.fold) == is_fold) kept.push_back(std::move(split.rows[row]));
  }
  split.rows = std::move(kept);
  if (is_fold) split.name = name;
  return split;
}

Split DataSet::read_whole_split(const std::string& name, BadRows bad_rows) const {
  const std::vector<fs::path> files = split_files(options_, name);
  if (files.empty()) {
    if (name == "val" && has_split("testA") && has_split("testB")) return join_test_splits();
    if (is_split_path(name)) refuse("{}: no such file", name);
    refuse("no split {}: none of {} is in {}; set --data_root or --split_root", name,
           fmt::join(split_file_names(options_, name), ", "), fmt::join(split_folders(options_), " or "));
  }
  if (const fs::path folder = files[0].parent_path(); fs::exists(folder / unfinished_round))
    refuse("{}: an import --add is unfinished, or was killed; run that command again", folder.string());
  Split split = read_split(files[0], read_rows_, bad_rows);
  for (size_t i = 1; i < files.size(); ++i) {
    if (!std::ranges::equal(split.rows, read_split(files[i], read_rows_, bad_rows).rows, same_row)) {
      refuse("the split {} could be {} or {}, and their rows differ; which one? Name it by its path", name,
             files[0].string(), files[i].string());
    }
  }
  if (!is_split_path(name)) split.name = name;
  split.exhaustive |= options_.exhaustive;
  if (options_.patients_from_names) group_by_known_names(split);
  return split;
}

Split DataSet::load_split(const std::string& name, ImageHeaders headers) const {
  Split split = open_split(name);
  log_split(split);
  locate_images(split, options_);
  if (headers == ImageHeaders::read) {
    check_images(split, options_);
    clip_boxes(split);
  }
  return split;
}

std::vector<std::string> DataSet::test_split_names() const {
  std::vector<std::string> names;
  for (const std::string& name : split(options_.test_split, ',')) {
    if (!trim(name).empty()) names.emplace_back(trim(name));
  }
  if (!names.empty()) return names;
  if (options_.folds > 0) return {fold_split_name};
  for (const char* name : {"testA", "testB", "test"}) {
    if (has_split(name)) names.emplace_back(name);
  }
  return names;
}

void log_split(const Split& split) {
  log_info("{}: {} rows, {} with knowledge, from {}", split.name, split.rows.size(), split.rows_with_knowledge(),
           split.source);
}

}  // namespace pathvg::datasets
