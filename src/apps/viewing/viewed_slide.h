#pragma once

#include "apps/viewing/recording.h"
#include "data/regions/viewing_record.h"
#include "data/slide/cohort.h"

namespace pathvg::viewing {

using regions::Action;
using regions::SlideFacts;
using regions::ViewingRecord;

/// A view that was held still.
struct View {
  Box box;  ///< In level-0 pixels, and not clipped.
  double downsample = 1;
  int64_t start = 0;         ///< In milliseconds since its viewing's first view.
  int64_t milliseconds = 0;  ///< Always above 0.
};

using Viewing = std::vector<View>;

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
