#pragma once

#include <fstream>
#include <functional>

#include "base/core/json.h"

namespace pathvg {

/// A JSONL file that grows a line at a time, so that a killed process loses at most the line that it was writing.
class JournalWriter {
 public:
  /// Opens the file for appending. If a killed writer left the last line incomplete, that line is ended first, so that
  /// it does not spoil the next row.
  explicit JournalWriter(fs::path path);

  void add(const Json& row);
  /// Returns once the rows so far are on the disk itself, so that they also outlast a power cut.
  void sync() const;

 private:
  fs::path path_;
  std::ofstream file_;
};

/// Calls `visit(row, line)` on each complete row. An incomplete line, or one that `visit` refuses, is skipped, so the
/// work that it recorded is simply done again.
void read_journal(const fs::path& path, const std::function<void(const Json&, size_t)>& visit);

}  // namespace pathvg
