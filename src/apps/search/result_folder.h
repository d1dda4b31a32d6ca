#pragma once

#include "apps/search/object_result.h"
#include "apps/search/search.h"
#include "apps/search/slide_outcome.h"
#include "base/output/folder_lock.h"
#include "base/output/output_folder.h"
#include "data/slide/cohort.h"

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
  void write(const slide::Slide& slide, ObjectResult result, SlideOutcome& outcome, const ObjectVisitor& visit);
  /// Writes the files again if the review has changed since, and fills in the outcome.
  void follow_review(const slide::Slide& slide, SlideOutcome& outcome);
  /// Drops whatever a failed search had staged, and notes why it failed.
  void write_error(const std::string& message);

  [[nodiscard]] fs::path journal() const { return folder_ / "progress.jsonl"; }
  [[nodiscard]] fs::path object_journal(size_t model) const {
    return folder_ / fmt::format("progress_{}.bin", model + 1);
  }
  [[nodiscard]] const fs::path& path() const { return folder_; }
  /// Where new files wait until a write puts them in place.
  fs::path staging() { return output_->staging(); }

 private:
  [[nodiscard]] OutputFolder::Claim claim() const;
  [[nodiscard]] bool has_edited_geojson() const;
  void set_corrections_aside() const;

  fs::path folder_;
  FolderLock lock_;
  std::vector<fs::path> inputs_;

  std::unique_ptr<OutputFolder> output_;
};

/// Runs one slide's search with its folder held, or with null if `folder` is empty. If the slide is at fault, it
/// refuses, and notes the cause in error.txt. `region` is the file of outlines, which must not be replaced.
SlideOutcome search_into(const slide::ListedSlide& slide, const fs::path& folder, const fs::path& region,
                         const std::function<void(ResultFolder*, SlideOutcome&)>& search);

}  // namespace pathvg::search
