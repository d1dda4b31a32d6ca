#pragma once

#include <map>
#include <span>

#include "data/slide/cohort.h"
#include "data/splits/annotation.h"

namespace pathvg::datasets {

/// What a slide is in a data set.
struct SlideIdentity {
  std::string name;  ///< That of its tiles.
  std::string digest;
  std::string group;
  std::string split;  ///< As a manifest or the slide's folder spells it; empty if neither does.
};

/// Tells the slides of a growing set apart by their contents, whatever their files are called.
class SetSlides {
 public:
  /// `earlier` has the rows that the set in `folder` already holds.
  SetSlides(fs::path folder, std::span<const Annotation> earlier);

  /// A slide that the set has keeps its name there, and a namesake of one gets another.
  SlideIdentity identify(const slide::ListedSlide& listed);
  /// The set's rows of the slide with that name.
  [[nodiscard]] std::span<const Annotation> rows_of(const std::string& name) const;

 private:
  [[nodiscard]] bool is_namesake(const slide::ListedSlide& listed) const;

  fs::path folder_;
  std::map<std::string, std::vector<Annotation>> tiles_of_name_;
  std::map<std::string, std::string> name_of_digest_;   // In the set so far.
  std::map<std::string, std::string> group_of_digest_;  // Also of this round's slides.
  std::multimap<uintmax_t, Annotation> whole_images_;   // A row of each image that is no tile, by its file's size.
};

}  // namespace pathvg::datasets
