#pragma once

#include "apps/search/search.h"
#include "apps/search/slide_outcome.h"
#include "base/output/folder_lock.h"
#include "base/output/output_folder.h"

namespace pathvg::search {

/// The one writer of a slide's results, which holds their folder while it lives. regions.json keeps the model's own
/// regions. Every other file follows the folder's review.
class ResultFolder {
 public:
  /// `inputs` are files that must not be replaced.
  ResultFolder(fs::path folder, std::vector<fs::path> inputs);

  /// Whether a search with this key has finished here, and all its files are still there.
  [[nodiscard]] bool holds_answer(const std::string& key) const;
  /// `record` is what regions.json is to say of the model's result. Fills in the outcome, which comes with its name.
  void write(const slide::Slide& slide, SearchResult result, Json record, SlideOutcome& outcome);
  /// Writes the files again if the review has changed since, and fills in the outcome.
  void follow_review(const slide::Slide& slide, SlideOutcome& outcome);
  /// Drops whatever a failed search had staged, and notes why it failed.
  void write_error(const std::string& message);

  [[nodiscard]] fs::path journal() const { return folder_ / "progress.jsonl"; }

 private:
  [[nodiscard]] OutputFolder::Claim claim() const;
  [[nodiscard]] bool has_edited_geojson() const;
  void set_corrections_aside() const;

  fs::path folder_;
  FolderLock lock_;
  std::vector<fs::path> inputs_;

  std::unique_ptr<OutputFolder> output_;
};

}  // namespace pathvg::search
