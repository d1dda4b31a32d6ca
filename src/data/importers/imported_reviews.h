#pragma once

#include "data/importers/importing.h"
#include "data/labels/review.h"

namespace pathvg::datasets {

struct ImportedReviews {
  std::vector<Review> reviews;   ///< Those that have a decision or, for --viewing, all the viewings.
  std::vector<fs::path> slides;  ///< Of these, and of the folders that have no decision yet.
};

/// Opens the folder that --review or --viewing names, or else the slides' reviews in that of --annotations.
ImportedReviews open_reviews(const ImportOptions& options);

}  // namespace pathvg::datasets
