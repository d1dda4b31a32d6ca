#pragma once

#include "pathvg/slide/cohort.h"
#include "pathvg/viewing/recording.h"

namespace pathvg::viewing {

/// A view that was held still.
struct View {
  Box box;  ///< In level-0 pixels, and not clipped.
  double downsample = 1;
  int64_t start = 0;         ///< In milliseconds since its viewing's first view.
  int64_t milliseconds = 0;  ///< Always above 0.
};

using Viewing = std::vector<View>;

struct SlideFacts {
  fs::path path = {};  ///< Empty if the slide is not at hand.
  Size size = {};
  Box bounds = {};  ///< Its scanned part.
  double objective = 0;
  double mpp = 0;           ///< If the slide does not say, what is usual for its objective.
  std::string digest = {};  ///< Its sampled_digest; empty where unknown.
};

struct ViewedSlide {
  std::string name;  ///< Unique among the slides, and fit to name a folder.
  SlideFacts slide;
  std::vector<Viewing> viewings = {};
};

/// What the user has said about the slides and the viewer. Any part may be empty.
struct GivenFacts {
  std::vector<slide::ListedSlide> slides = {};
  Size size = {};
  double objective = 0;
  double mpp = 0;
  int screen_width = 0;
  bool is_cohort = false;  ///< Whether the slides come from a folder or a manifest, even if that has only one.
};

/// Finds each recording's slide, and turns its rows into held views on that slide. A recording that does not fit is
/// left out, with a message in `failures`.
std::vector<ViewedSlide> gather_by_slide(std::vector<Recording> recordings, const GivenFacts& given,
                                         std::vector<std::string>& failures);

}  // namespace pathvg::viewing
