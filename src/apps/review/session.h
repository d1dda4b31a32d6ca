#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "data/labels/review.h"

namespace pathvg::review {

struct Tally {
  size_t regions = 0;
  size_t accepted = 0;
  size_t rejected = 0;
};

/// The review of one or several slides, as the page sees it: regions with numbers from 1, slide by slide, and on each
/// slide the most doubtful first. Those are the hits with the lowest scores, or the briefest actions. Several threads
/// may use it at once. Its functions refuse a number that no region has.
class Session {
 public:
  /// `slides` are those of `folder`. Refuses if another session has any of them open.
  Session(const fs::path& folder, std::vector<datasets::ProposalFolder> slides);

  [[nodiscard]] Tally tally() const;
  /// That of each slide's folder.
  [[nodiscard]] std::vector<std::pair<fs::path, Tally>> tallies() const;

  // Each of these four returns what the page should show next: a region, and the progress.

  /// The first undecided region or, if there is none, the last region.
  [[nodiscard]] Json resume() const;
  [[nodiscard]] Json show(size_t number) const;
  /// Stores the decision, and goes on to the next undecided region.
  Json decide(size_t number, const Json& decision);
  /// Takes back the latest decision, and returns to its region as the reviewer had left it.
  Json undo();

  /// Stores the reviewer's words about the slide on which this region lies.
  void set_impression(size_t number, const std::string& text);

  // Each of these three returns a JPEG file.

  [[nodiscard]] std::string slide_picture(size_t number);
  /// The region with some of its surroundings.
  [[nodiscard]] std::string region_picture(size_t number);
  [[nodiscard]] std::string high_power_picture(size_t number, double x, double y);

 private:
  struct Place {
    size_t review;
    size_t proposal;
  };

  struct OpenSlide;

  [[nodiscard]] const Place& place_of(size_t number) const;
  [[nodiscard]] const datasets::Decision* decision_at(const Place& place) const;
  [[nodiscard]] std::optional<size_t> undecided_after(size_t number) const;
  [[nodiscard]] Json screen(size_t number, const datasets::Decision* edits) const;
  std::shared_ptr<const OpenSlide> open_slide(size_t review);

  FileLock lock_;
  std::vector<datasets::Review> reviews_;  // Their folders and proposals never change, so those need no lock.
  std::vector<Place> order_;
  mutable std::recursive_mutex decisions_mutex_;
  std::mutex slides_mutex_;
  std::deque<std::shared_ptr<const OpenSlide>> open_slides_;  // The latest few.
};

}  // namespace pathvg::review
