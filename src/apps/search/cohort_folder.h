#pragma once

#include "apps/search/slide_outcome.h"
#include "base/output/folder_lock.h"
#include "base/output/output_folder.h"

namespace pathvg::search {

/// The one writer of the files that compare a cohort's slides, which holds their folder while it lives.
class CohortFolder {
 public:
  CohortFolder(fs::path folder, std::vector<fs::path> inputs);

  /// Whether the folder holds the search of a cohort, of which `slide_folder` is one slide's.
  static bool lists(const fs::path& folder, const fs::path& slide_folder);

  void write(const std::vector<SlideOutcome>& outcomes, std::span<const std::string> texts);
  /// Writes the files again from what the slides' own folders now hold.
  void refresh();

 private:
  fs::path folder_;
  FolderLock lock_;
  OutputFolder output_;
};

}  // namespace pathvg::search
