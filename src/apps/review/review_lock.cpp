#include "apps/review/review_lock.h"

#include "base/core/fail.h"

namespace pathvg::review {

// A cohort has one lock, since thousands would use up the process's open files. So a session also looks at the locks
// of the folders above and below its own.
void take_review_lock(FileLock& lock, const fs::path& folder, const std::vector<datasets::ProposalFolder>& slides) {
  const auto refuse_as_open = [](const fs::path& open) {
    refuse("{}: another pathvg review has it open; use that one's page, or stop it", open.string());
  };
  if (!lock.try_lock()) refuse_as_open(folder);
  std::vector<fs::path> others{fs::canonical(folder).parent_path()};
  for (const datasets::ProposalFolder& slide : slides) {
    if (slide.folder != folder) others.push_back(slide.folder);
  }
  for (const fs::path& other : others) {
    if (fs::exists(other / review_lock) && !FileLock(other / review_lock).try_lock()) refuse_as_open(other);
  }
}

}  // namespace pathvg::review
