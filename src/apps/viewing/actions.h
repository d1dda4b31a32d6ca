#pragma once

#include <opencv2/core/mat.hpp>

#include <optional>

#include "apps/viewing/viewed_slide.h"
#include "base/core/options.h"

namespace pathvg::viewing {

/// The rules of Pathology-CoT (Wang et al., 2026). docs/review.md says which details are ours.
struct ActionRules {
  double hold_seconds = 1;
  double pan_seconds = 2;
  double zoom_tolerance = 0.02;
  double peek_downsample = 1.25;
  int peek_size = 1024;
  double overview_share = 0.4;
  double max_view_seconds = 30;
  double merge_iou = 0.8;
  double prune_share = 0.9;
  std::vector<double> objectives{1.25, 2.5, 5, 10, 20, 40, 60, 100};

  void declare(OptionSet& set);
  void check() const;

  [[nodiscard]] bool is_peek(const View& view) const { return view.downsample <= peek_downsample; }
  [[nodiscard]] bool is_overview(const Box& box, const SlideFacts& slide) const {
    return box.width() > overview_share * slide.bounds.height();
  }
  /// The view's time, capped, since nothing in a log marks a break.
  [[nodiscard]] int64_t counted_time(const View& view) const;
};

/// The actions of all the slide's viewings: viewing by viewing, and in order of time.
std::vector<Action> find_actions(const ViewedSlide& viewed, const ActionRules& rules);

/// The indices of at most `count` actions that lasted longest, in their own order.
std::vector<size_t> longest_actions(const std::vector<Action>& actions, size_t count);

/// For how many seconds each part of the slide's bounds was on the screen, overviews apart.
cv::Mat1f dwell_map(const ViewedSlide& viewed, const ActionRules& rules, Size cells);

}  // namespace pathvg::viewing
