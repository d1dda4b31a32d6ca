#include "pathvg/datasets/independence.h"

#include <unordered_map>
#include <unordered_set>

#include "pathvg/core/disjoint_sets.h"

namespace pathvg::datasets {

std::vector<std::string> grouping_keys(const Annotation& row) {
  std::vector<std::string> keys{"image " + (row.file.empty() ? base_name(row.image) : row.file)};
  if (!row.group.empty()) keys.push_back("group " + row.group);
  return keys;
}

std::vector<size_t> connected_components(const std::vector<Annotation>& rows) {
  DisjointSets sets(rows.size());
  std::unordered_map<std::string, size_t> first_with_key;
  for (size_t row = 0; row < rows.size(); ++row) {
    for (const std::string& key : grouping_keys(rows[row]))
      sets.join(row, first_with_key.try_emplace(key, row).first->second);
  }
  std::vector<size_t> firsts;
  for (size_t row = 0; row < rows.size(); ++row) firsts.push_back(sets.find(row));
  return firsts;
}

size_t count_independent(const Split& split) {
  const std::vector<size_t> component = connected_components(split.rows);
  return std::unordered_set(component.begin(), component.end()).size();
}

}  // namespace pathvg::datasets
