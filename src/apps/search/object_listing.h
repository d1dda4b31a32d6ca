#pragma once

#include "apps/search/counting.h"
#include "data/objects/sentence.h"
#include "data/slide/scale.h"

namespace pathvg::search {

/// What is known of a slide in a search of objects, apart from the objects.
struct ObjectSlide {
  slide::SlideScale scale;
  slide::Window bounds;
  slide::TissueMap tissue;  ///< Only that inside the outlines, if there are any.
  std::vector<Region> outlines = {};
  std::string why_no_count = {};
  double hot_spot_mm2 = 0;
  int top_k = 0;
};

/// The answer to some sentences.
struct Listing {
  struct Row {
    uint32_t object;
    uint32_t sentence;
    std::optional<uint32_t> parent;  ///< The piece of tissue in which the object lies.
  };

  std::vector<objects::Sentence> sentences;
  std::vector<Row> rows = {};       ///< Best first. An object has one for each sentence that keeps it.
  std::vector<Tally> tallies = {};  ///< The first are those of all the tissue, in the order of the sentences.
};

/// Refuses a text that is no sentence about these classes, or that needs a scale which the slide lacks.
std::vector<objects::Sentence> parse_sentences(std::span<const std::string> texts,
                                               std::span<const objects::ObjectClass> classes,
                                               std::span<const Region> outlines, const slide::SlideScale& scale);

Listing list_objects(const objects::Findings& findings, std::span<const std::string> texts, const ObjectSlide& slide);

}  // namespace pathvg::search
