#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "data/labels/phrases.h"
#include "data/slide/cohort.h"
#include "data/slide/slide.h"
#include "data/splits/annotation.h"

namespace pathvg::datasets {

class Review;

/// What people have said about one slide. Boxes are in level-0 pixels.
struct SlideLabels {
  std::vector<Annotation> targets = {};
  std::vector<Region> rejected = {};   ///< Proposals that were rejected, deleted or given another class.
  std::vector<Region> undecided = {};  ///< Regions that are no targets, but may hold their text.
  bool has_every_target = true;        ///< False after a viewing, since nobody looks at every structure of a kind.
  bool is_only_hits = false;      ///< True after a review of a search, which says nothing of what the search missed.
  std::vector<Box> ignored = {};  ///< Areas such as QuPath's Ignore*, in which nothing was annotated.
  std::vector<Region> searched = {};  ///< If the labels correct searches of only some outlines, those outlines.
  std::vector<std::string> bad_rows = {};

  /// Adds targets. One that repeats an earlier target of its text takes that one's place, unless it is among the
  /// `untouched` regions of a search, which are less exact than what was drawn.
  void add_targets(std::vector<Annotation> later, std::vector<Region> untouched = {});
};

struct LabelSources {
  fs::path annotations;        ///< A file, a folder of them or a search's folder; empty for the file beside the slide.
  fs::path found;              ///< The folder of the search that was reviewed, if the corrections were saved elsewhere.
  std::string label = "auto";  ///< Which label is the text: auto, name, description or class.
  bool reviewed = false;       ///< Whether a search's regions.geojson counts even if nobody has changed it.
  double box_size = 0;         ///< The side of the square around each point.
  std::string text = {};       ///< For what has no class.
  std::function<bool(const std::string&)> is_tissue;  ///< Whether a text is a class of tissue, and not of objects.
  Phrases* phrases = nullptr;
  const Review* review = nullptr;  ///< The slide's review on pathvg's page, or with `is_attention`, its viewing.
  bool is_attention = false;       ///< Whether the targets are the places that were looked at, whatever they show.
};

/// Whether the slide has annotations, or a review. It does not open the slide.
bool has_slide_labels(const slide::ListedSlide& listed, const LabelSources& sources);

/// Adds a slide's annotations to `labels`. Returns false, with a warning, if it has none. A search's own regions count
/// only once they have been reviewed, and the corrections that a later search set aside are read too.
bool read_slide_labels(const slide::Slide& slide, const slide::ListedSlide& listed, const LabelSources& sources,
                       SlideLabels& labels);

}  // namespace pathvg::datasets
