#pragma once

#include <functional>
#include <string>

#include "apps/search/result_folder.h"
#include "apps/search/search.h"
#include "apps/search/slide_outcome.h"
#include "data/slide/cohort.h"

namespace pathvg::search {

/// Searches slides for the same texts, one slide at a time. A slide's output folder records how far its search got, so
/// that finished work is not repeated.
class SlideJob {
 public:
  struct Settings {
    SearchOptions search;
    std::string model;  ///< The checkpoint or the encoder, as the results name it.
    fs::path features;  ///< The folder of the feature store; empty for none.
    uintmax_t feature_bytes = 0;
    std::string model_key;  ///< A digest of the model and the settings that a tile's features depend on.
  };

  /// The question must outlive the job.
  SlideJob(Settings settings, const Question& question) : settings_(std::move(settings)), question_(&question) {}

  /// Searches the slide, unless the folder already has this answer. With an empty `folder`, nothing is written. If the
  /// slide is at fault, it refuses, and notes the cause in error.txt in the folder.
  [[nodiscard]] SlideOutcome run(const slide::ListedSlide& slide, const fs::path& folder) const;

 private:
  /// The search's options, with the scale and the outlines that are this slide's own.
  [[nodiscard]] SearchOptions options_for(const slide::ListedSlide& slide) const;
  /// Fills in the outcome, which comes with its slide, name and folder. `results` is null without a folder.
  void search(const SearchOptions& options, ResultFolder* results, SlideOutcome& outcome) const;

  Settings settings_;
  const Question* question_;
  fs::file_time_type started_ = fs::file_time_type::clock::now();
};

}  // namespace pathvg::search
