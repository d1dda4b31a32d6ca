#pragma once

#include <string>
#include <vector>

#include "pathvg/datasets/annotation.h"
#include "pathvg/datasets/phrases.h"
#include "pathvg/slide/cohort.h"
#include "pathvg/slide/geojson.h"

namespace pathvg::datasets {

/// What people have said about one slide. Boxes are in level-0 pixels.
struct SlideLabels {
  std::vector<Annotation> targets = {};
  std::vector<slide::Region> rejected = {};  ///< A search's regions that the reviewer deleted, or gave another text.
  std::vector<std::string> bad_rows = {};

  /// Adds targets. One that repeats an earlier target of its text takes that one's place, unless it is among the
  /// `untouched` regions of a search, which are less exact than what was drawn.
  void add_targets(std::vector<Annotation> later, std::span<const slide::Region> untouched = {});
};

struct LabelSources {
  fs::path annotations;        ///< A file, a folder of them or a search's folder; empty for the file beside the slide.
  fs::path found;              ///< The folder of the search that was reviewed, if the corrections were saved elsewhere.
  std::string label = "auto";  ///< Which label is the text: auto, name, description or class.
  bool reviewed = false;       ///< Whether a search's regions.geojson counts even if nobody has changed it.
  double box_size = 0;         ///< The side of the square around each point.
  Phrases* phrases = nullptr;
};

/// Whether the slide has annotations or a reviewed search. It does not open the slide.
bool has_slide_labels(const slide::ListedSlide& listed, const LabelSources& sources);

/// Adds a slide's annotations to `labels`. Returns false, with a warning, if it has none. A search's own regions count
/// only once they have been reviewed, and the corrections that a later search set aside are read too.
bool read_slide_labels(const slide::Slide& slide, const slide::ListedSlide& listed, const LabelSources& sources,
                       SlideLabels& labels);

}  // namespace pathvg::datasets
