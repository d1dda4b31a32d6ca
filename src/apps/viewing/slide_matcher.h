#pragma once

#include <map>
#include <optional>

#include "apps/viewing/viewed_slide.h"

namespace pathvg::viewing {

/// Decides which slide a recording shows.
class SlideMatcher {
 public:
  SlideMatcher(const GivenFacts& given, const std::vector<Recording>& recordings);

  /// The recording's slide, without viewings. If slides were given, it is one of those, or nothing. Otherwise it is the
  /// file that the log names or, if that is not here, just a size. Refuses a slide that the log contradicts, and one
  /// whose size or objective nobody gives.
  std::optional<ViewedSlide> slide_of(const Recording& recording);

 private:
  /// Whether the user has named one slide, and nothing says that the recording is of another.
  [[nodiscard]] bool is_of_only_slide(const Recording& recording) const;
  const slide::ListedSlide* find_given(const Recording& recording);
  /// Opens each slide only once.
  const SlideFacts& facts_of(const slide::ListedSlide& listed);

  const GivenFacts& given_;
  bool logs_name_one_slide_ = true;
  bool logs_are_named_after_slides_ = false;
  std::map<fs::path, SlideFacts> opened_;
};

}  // namespace pathvg::viewing
