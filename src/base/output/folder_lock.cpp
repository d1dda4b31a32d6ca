#include "base/output/folder_lock.h"

#include "base/core/fail.h"

namespace pathvg {

FolderLock::FolderLock(const fs::path& folder) : file_(folder / ".pathvg-lock") {
  std::error_code unreachable;
  for (fs::path above = fs::absolute(file_).parent_path(); !fs::exists(fs::symlink_status(above, unreachable));
       above = above.parent_path())
    made_folders_.push_back(above);
  // A command that has just ended may remove the file between our opening and our locking it.
  while (!lock_ || !lock_->is_on(file_)) {
    if (!lock_.emplace(file_).try_lock())
      refuse("{}: another pathvg command is writing there; wait for it, or write somewhere else", folder.string());
  }
}

FolderLock::~FolderLock() {
  std::error_code stays;
  fs::remove(file_, stays);
  for (const fs::path& folder : made_folders_) fs::remove(folder, stays);
}

}  // namespace pathvg
