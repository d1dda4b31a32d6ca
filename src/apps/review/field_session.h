#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <set>

#include "apps/review/field_slide.h"

namespace pathvg::review {

/// Whether the folder holds a search with objects that can be clicked.
bool has_clickable_objects(const fs::path& folder);

/// A review by clicks, of one or several slides, as the page sees it. Slides are numbered from 0, and one namer learns
/// from the clicks on all of them. Several threads may use it at once.
class FieldSession {
 public:
  /// `slides` are those of `folder`. Refuses if some are missing, or another session has any of them open.
  FieldSession(fs::path folder, std::vector<datasets::ProposalFolder> slides);

  /// The slides, the classes, and how the learning goes.
  [[nodiscard]] Json state() const;
  [[nodiscard]] Json objects_in(size_t slide, const Box& window);
  [[nodiscard]] Json counts(size_t slide);
  /// The most doubtful field that has not been shown yet: its middle and its side.
  Json next_field(size_t slide);
  /// A JPEG of the square `column`, `row` in a grid whose pixels are 2 to the power `level` of the slide's.
  [[nodiscard]] std::string tile(size_t slide, int level, int column, int row);

  // These three return the new state, once the change is on disk.

  Json click(size_t slide, objects::Click click);
  /// The state also says where the undone click was.
  Json undo();
  Json rename(const std::string& from, const std::string& to);

  /// Writes the model with what the clicks have taught it, and returns its folder.
  fs::path save();

  /// The number of clicks in each slide's folder.
  [[nodiscard]] std::vector<std::pair<fs::path, size_t>> tallies() const;

 private:
  /// Only one slide's objects are held at a time.
  std::shared_ptr<FieldSlide> open(size_t slide);
  /// Takes in the slide's clicks as they now are.
  void learn_from(size_t slide);
  void fit_namer();
  /// The spelling that a class already has.
  [[nodiscard]] std::string as_known(const std::string& text) const;
  [[nodiscard]] std::vector<std::string> class_texts() const;

  fs::path folder_;
  FileLock lock_;
  std::vector<datasets::ProposalFolder> slides_;
  std::vector<objects::ClickJournal> journals_;
  std::vector<objects::ObjectClass> model_classes_;
  fs::path checkpoint_;
  std::string checkpoint_sha256_;
  std::vector<objects::Example> earlier_examples_;  // Those that the checkpoint was taught with.
  std::vector<std::vector<objects::Example>> examples_;
  std::map<std::string, size_t> example_counts_;  // Of both kinds together, by their texts.
  std::optional<objects::Namer> namer_;
  std::deque<bool> recent_guesses_;  // Whether an object had its clicked name before the click.
  std::set<std::tuple<size_t, int, int>> shown_fields_;
  size_t open_number_ = 0;
  std::shared_ptr<FieldSlide> open_;
  mutable std::recursive_mutex mutex_;
};

}  // namespace pathvg::review
