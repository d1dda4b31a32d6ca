#include "pathvg/datasets/validation_split.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "pathvg/core/fail.h"
#include "pathvg/core/log.h"
#include "pathvg/core/random.h"
#include "pathvg/core/strings.h"
#include "pathvg/datasets/data_set.h"
#include "pathvg/datasets/image_files.h"

namespace pathvg {
namespace {

/// Rows with a key in common are not independent.
std::vector<std::string> kinship_keys(const Annotation& row) {
  std::vector<std::string> keys{"image " + (row.file.empty() ? base_name(row.image) : row.file)};
  if (!row.group.empty()) keys.push_back("group " + row.group);
  return keys;
}

/// For each row, the first row that a chain of shared keys joins it to.
std::vector<size_t> families(const std::vector<Annotation>& rows) {
  std::vector<size_t> parent(rows.size());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](size_t row) {
    while (parent[row] != row) row = parent[row] = parent[parent[row]];
    return row;
  };
  std::unordered_map<std::string, size_t> first_with_key;
  for (size_t row = 0; row < rows.size(); ++row) {
    for (const std::string& key : kinship_keys(rows[row])) {
      const size_t own = root(row);
      const size_t other = root(first_with_key.try_emplace(key, row).first->second);
      parent[std::max(own, other)] = std::min(own, other);
    }
  }
  for (size_t row = 0; row < rows.size(); ++row) parent[row] = root(row);
  return parent;
}

Split open_located(const DataOptions& data, const std::string& name) {
  Split split = open_split(data, name);
  locate_images(split, data);
  return split;
}

/// The name of a test split that shares an image or a group with `validation`; empty if none does.
std::string overlapping_test_split(const Split& validation, DataOptions data) {
  std::unordered_set<std::string> keys;
  for (const Annotation& row : validation.rows) {
    for (const std::string& key : kinship_keys(row)) keys.insert(key);
  }
  data.test_split += ",testA,testB,test";
  for (const std::string& name : test_split_names(data)) {
    if (name == "val" || !has_split(data, name)) continue;
    for (const Annotation& row : open_located(data, name).rows) {
      if (std::ranges::any_of(kinship_keys(row), [&](const std::string& key) { return keys.contains(key); }))
        return name;
    }
  }
  return "";
}

}  // namespace

size_t count_independent(const Split& split) {
  const std::vector<size_t> family = families(split.rows);
  return std::unordered_set(family.begin(), family.end()).size();
}

Split hold_out(Split& train, uint64_t seed, double share) {
  const std::vector<size_t> family = families(train.rows);
  std::vector<size_t> heads;
  for (size_t row = 0; row < family.size(); ++row) {
    if (family[row] == row) heads.push_back(row);
  }
  if (heads.size() < 2)
    refuse("{}: all rows share one image or group, so none can be held out; set --val_split none", train.source);
  Random(seed, Stream::holdout).shuffle(heads);
  const auto count = std::clamp(std::lround(share * static_cast<double>(heads.size())), 1L, std::ssize(heads) - 1);
  const std::unordered_set<size_t> chosen(heads.begin(), heads.begin() + count);

  Split held{"held_out", train.source, {}};
  std::vector<Annotation> kept;
  for (size_t row = 0; row < family.size(); ++row)
    (chosen.contains(family[row]) ? held.rows : kept).push_back(std::move(train.rows[row]));
  train.rows = std::move(kept);
  return held;
}

Split choose_validation(Split& train, const DataOptions& data, const std::string& choice, uint64_t seed) {
  if (ascii_lower(choice) == "none") return {};
  const bool automatic = ascii_lower(choice) == "auto";
  if (automatic && !has_split(data, "val")) return hold_out(train, seed);

  Split validation = open_located(data, automatic ? "val" : choice);
  const std::string test = overlapping_test_split(validation, data);
  if (test.empty()) return validation;
  if (automatic) {
    logger().info("val shares images or groups with {}, so part of the training split is held out instead", test);
    return hold_out(train, seed);
  }
  logger().warn("{} shares images or groups with {}: the best checkpoint's score there will be too high", choice, test);
  return validation;
}

}  // namespace pathvg
