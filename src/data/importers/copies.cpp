#include "data/importers/copies.h"

#include <map>

#include "base/core/digest.h"
#include "base/core/disjoint_sets.h"
#include "base/core/log.h"

namespace pathvg::datasets {

void join_copies(Split& split) {
  const auto file_of = [](const Annotation& row) { return row.file.empty() ? row.image : row.file; };
  std::map<std::string, size_t> numbers;
  std::vector<std::string> files;
  std::map<uintmax_t, std::vector<size_t>> by_size;
  for (const Annotation& row : split.rows) {
    if (!numbers.try_emplace(file_of(row), files.size()).second) continue;
    if (!row.file.empty()) by_size[fs::file_size(row.file)].push_back(files.size());
    files.push_back(file_of(row));
  }
  DisjointSets pictures(files.size());
  std::map<std::string, size_t> first_with_key;
  const auto join = [&](size_t file, const std::string& key) {
    pictures.join(file, first_with_key.try_emplace(key, file).first->second);
  };
  for (size_t file = 0; file < files.size(); ++file) {
    // Roboflow calls each version of a.jpg a_jpg.rf.HASH.jpg.
    const std::string name = base_name(files[file]);
    if (const size_t mark = name.rfind(".rf."); mark != std::string::npos) join(file, "name " + name.substr(0, mark));
  }
  for (const auto& [size, same_size] : by_size) {
    for (const size_t file : same_size) {
      if (same_size.size() > 1) join(file, file_sha256(files[file]));
    }
  }
  std::vector<size_t> copies(files.size());
  for (size_t file = 0; file < files.size(); ++file) ++copies[pictures.find(file)];
  for (Annotation& row : split.rows) {
    const size_t first = pictures.find(numbers.at(file_of(row)));
    if (copies[first] == 1) continue;
    row.file = files[first];
    if (row.group.empty()) row.group = base_name(files[first]);
  }
  if (const auto count = std::ranges::count(copies, 0); count > 0) log_info("{} images are copies of others", count);
}

std::vector<std::optional<size_t>> find_originals(std::span<const Annotation> added,
                                                  std::span<const Annotation> earlier, const fs::path& folder) {
  std::vector<std::optional<size_t>> originals(added.size());
  // New tiles have no files yet, and stay with their slides.
  if (std::ranges::all_of(added, [](const Annotation& row) { return row.file.empty(); })) return originals;
  Split all;
  for (const Annotation& row : earlier) {
    std::error_code absent;
    const fs::path file = folder / row.image;
    all.rows.emplace_back(row).file = fs::is_regular_file(file, absent) ? file : fs::path();
  }
  all.rows.insert(all.rows.end(), added.begin(), added.end());
  join_copies(all);
  std::map<std::string, size_t> row_of_file;
  for (size_t row = 0; row < all.rows.size(); ++row) {
    const std::string& file = all.rows[row].file;
    if (file.empty()) continue;
    if (row < earlier.size()) {
      row_of_file.try_emplace(file, row);
    } else if (const auto found = row_of_file.find(file); found != row_of_file.end()) {
      originals[row - earlier.size()] = found->second;
    }
  }
  return originals;
}

}  // namespace pathvg::datasets
