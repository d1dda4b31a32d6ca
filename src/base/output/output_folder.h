#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/core/files.h"

namespace pathvg {

/// The one rule for what a command may replace or delete: a file that the same command wrote there, that nobody has
/// changed since, and that is not among its inputs. A hidden list in the folder keeps each written file's checksum.
///
/// A command writes into staging(), and commit() moves the files into place. So a command that fails or is killed
/// leaves its earlier results as they were.
class OutputFolder {
 public:
  struct Claim {
    std::string command;     ///< Empty for a command that replaces nothing, and so needs no list.
    std::string names = {};  ///< A regular expression for the paths within the folder that a run may write.
    std::vector<fs::path> inputs = {};
  };

  /// Refuses at once if a file with one of the claimed names may not be replaced. Writes nothing.
  OutputFolder(fs::path folder, Claim claim);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  /// The command that wrote each file of a folder, by its path within that. The files may have been changed since.
  static std::map<std::string, std::string> writers_in(const fs::path& folder);

  /// Whether the file is as this command wrote it.
  [[nodiscard]] bool owns(const std::string& name) const;
  /// The files that this command wrote there, and that have been deleted since.
  [[nodiscard]] std::vector<std::string> missing_files() const;
  /// A temporary folder for the new files.
  fs::path staging();

  /// Moves the staged files into place, and deletes the earlier run's other files among the claimed names. If there is
  /// a `last` file, it is absent until all the others are in place.
  void commit(const std::string& last = "");
  /// Moves the staged files into place, and deletes nothing.
  void add_staged();

 private:
  /// For each file, the checksums that it may have: a kill can leave either the old one or the new one.
  using Checksums = std::map<std::string, std::set<std::string>>;

  void read_list();
  void write_list() const;

  [[nodiscard]] std::vector<std::string> files_matching(const std::string& names) const;
  void refuse_unless_replaceable(const std::string& name) const;
  void move_into_place(bool deletes_stale, const std::string& last);

  fs::path folder_;
  Claim claim_;
  std::map<std::string, Checksums> list_;  // By command.

  std::vector<fs::path> made_folders_;
  std::optional<AtomicFile> staging_guard_;
};

/// A regular expression that matches just this name.
std::string literal_pattern(std::string_view name);

}  // namespace pathvg
