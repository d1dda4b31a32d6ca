#include "data/splits/independence.h"

#include <unordered_map>
#include <unordered_set>

#include "base/core/disjoint_sets.h"
#include "base/core/patients.h"
#include "base/core/strings.h"

namespace pathvg::datasets {

std::vector<std::string> grouping_keys(const Annotation& row) {
  std::vector<std::string> keys{"image " + (row.file.empty() ? base_name(row.image) : row.file)};
  if (!row.group.empty()) keys.push_back("group " + ascii_lower(row.group));
  return keys;
}

void group_by_known_names(Split& split) {
  // Rows that shared a group stay together, whichever of them has the telling name.
  std::unordered_map<std::string, std::string> patient_of_group;
  for (Annotation& row : split.rows) {
    std::string patient = patient_in_name(row.group);
    if (patient.empty()) patient = patient_in_name(base_name(row.image));
    if (patient.empty()) continue;
    if (row.group.empty()) row.group = patient;
    patient_of_group.try_emplace(row.group, patient);
  }
  for (Annotation& row : split.rows) {
    if (const auto found = patient_of_group.find(row.group); found != patient_of_group.end()) row.group = found->second;
  }
}

std::vector<bool> shared_with(const Split& split, const Split& other) {
  std::unordered_set<std::string> keys;
  for (const Annotation& row : other.rows) {
    for (const std::string& key : grouping_keys(row)) keys.insert(key);
  }
  std::vector<bool> is_shared;
  for (const Annotation& row : split.rows)
    is_shared.push_back(
        std::ranges::any_of(grouping_keys(row), [&](const std::string& key) { return keys.contains(key); }));
  return is_shared;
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
