#pragma once

#include <string>
#include <vector>

#include "apps/reports/decoding.h"
#include "base/core/json.h"
#include "pathvg/core/box.h"

namespace pathvg::reports {

struct SimilarCase {
  std::string id;
  std::string report;
  double similarity = 0;  ///< A cosine, from -1 to 1.
};

/// What became of one slide.
struct WrittenReport {
  std::string id;                 ///< The slide's file name, or its stem if the features do not give that.
  std::string name;               ///< Unique among the slides, and fit for a file's name.
  std::string status = "failed";  ///< written, no_tissue or failed.
  std::string error = {};
  Draft draft = {};
  /// For each of the draft's findings, the tiles that support it most. A score is the tile's share of all the support.
  std::vector<std::vector<ScoredBox>> evidence = {};
  std::vector<Box> tiles = {};  ///< All that the model read.
  bool in_microns = false;      ///< Whether the boxes are in microns, and not in level-0 pixels.
  double mpp = 0;               ///< 0 where unknown.
  double novelty = 0;           ///< Above 1, the slide is unlike the training set.
  std::vector<SimilarCase> similar = {};
  std::vector<std::string> unsure = {};  ///< The slots whose confidence is too low, by name.
  std::vector<std::string> cautions = {};

  [[nodiscard]] bool is_unlike_training() const { return novelty > 1; }
  /// The report's text, or a sentence that says why there is none.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] Json to_json() const;
};

/// The names of a draft's slots whose confidence is below `least`, and of the measurements that were left out.
std::vector<std::string> unsure_slots(const Draft& draft, double least);

}  // namespace pathvg::reports
