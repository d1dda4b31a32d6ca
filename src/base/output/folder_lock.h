#pragma once

#include <optional>

#include "base/core/files.h"

namespace pathvg {

/// Lets one command at a time write to a folder. The kernel releases the lock however the process ends. It leaves
/// nothing behind, not even a folder that it had to make and that stayed empty.
class FolderLock {
 public:
  /// Refuses if another command holds the folder.
  explicit FolderLock(const fs::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  fs::path file_;
  std::vector<fs::path> made_folders_;
  std::optional<FileLock> lock_;
};

}  // namespace pathvg
