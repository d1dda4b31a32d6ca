#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/text/trained_texts.h"
#include "data/slide/tissue_map.h"

namespace pathvg::search {

/// The square field that holds the centres of the most regions.
struct HotSpot {
  Box field;
  size_t count = 0;
};

/// One text's regions in one part of a slide. A region belongs to the part in which its centre lies.
struct Tally {
  std::string text;
  std::string outline;                      ///< The outlines' name; empty for all that was searched.
  std::string status = {};                  ///< found, no_match or no_tissue.
  std::optional<size_t> count = {};         ///< It follows the review, if there is one.
  std::string why_no_count = {};            ///< Without a count, there is no figure that would follow from it either.
  std::optional<double> tissue_share = {};  ///< How much of the part's tissue the boxes cover; absent without tissue.
  // These need the slide's scale. A hot spot also needs as much tissue as its field has.
  std::optional<double> tissue_mm2 = {};
  std::optional<HotSpot> hot_spot = {};
  double threshold = 0;
  std::optional<text::Threshold> validation = {};  ///< How this threshold did on held-out data, if that was measured.
  std::optional<size_t> model_count = {};          ///< The count before any review.
  size_t accepted = 0;
  size_t rejected = 0;  ///< With the regions that the review gave another text.
  // Only a search of objects has the rest.
  bool is_of_objects = false;
  bool is_tissue = false;  ///< Whether the text is a class of tissue, whose pieces have no density.
  std::optional<double> area_mm2 = {};
  size_t all_objects = 0;  ///< Those of any of its model's classes in that part of the slide.

  [[nodiscard]] std::optional<double> per_mm2() const;
  [[nodiscard]] std::optional<double> object_share() const;
};

Json tallies_to_json(std::span<const Tally> tallies);
std::vector<Tally> tallies_from_json(const Json& list);

/// Finds the best of all placements exactly, in time n log n. There must be at least one centre.
HotSpot find_hot_spot(std::vector<cv::Point2d> centres, double side);

struct CountingScale {
  double mpp = 0;  ///< 0 where unknown.
  double hot_spot_mm2 = 0;
};

/// The number of regions that are of the tally's text, and lie in its part of the slide.
size_t count_in_part(std::span<const Region> regions, const Tally& tally, std::span<const Region> outlines);

/// A tally for each text in all the tissue, and then for each text in each name among the outlines. `blanks` has one
/// for each text, with its threshold and any reason why it cannot be counted.
std::vector<Tally> count_regions(std::span<const Region> regions, std::span<const Tally> blanks,
                                 const slide::TissueMap& tissue, std::span<const Region> outlines, CountingScale scale);

}  // namespace pathvg::search
