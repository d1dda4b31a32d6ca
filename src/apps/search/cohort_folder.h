#pragma once

#include "apps/search/slide_outcome.h"
#include "base/output/folder_lock.h"
#include "base/output/output_folder.h"
#include "data/labels/proposals.h"

namespace pathvg::search {

/// The one writer of the files that compare a cohort's slides, which holds their folder while it lives.
class CohortFolder {
 public:
  CohortFolder(fs::path folder, std::vector<fs::path> inputs);

  void write(const std::vector<SlideOutcome>& outcomes, std::span<const std::string> asked);
  /// Writes the files again from what the slides' own folders now hold.
  void refresh();

 private:
  fs::path folder_;
  FolderLock lock_;
  OutputFolder output_;
};

/// Makes the tables, pages and GeoJSON of searched slides, and of their cohort, follow the decisions of a review.
void follow_reviews(const std::vector<datasets::ProposalFolder>& folders);

/// Whether a slide's folder is among those of the cohort in the folder above it.
bool is_in_cohort(const fs::path& folder);

}  // namespace pathvg::search
