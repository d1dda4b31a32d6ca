#pragma once

#include <nlohmann/json.hpp>

#include "pathvg/api/commands.h"
#include "pathvg/search/search.h"

namespace pathvg {

/// One question, put to slides in turn. Each has a folder of its own, which shows how far it got.
class SlideJob {
 public:
  /// `model_key` is a digest of all that decides a tile's features but the tile. The arguments must outlive the job.
  SlideJob(const SearchSettings& settings, const Question& question, std::string model_key);

  /// Searches the slide unless the folder has this answer. If the slide is at fault, it leaves error.txt there.
  void run(const fs::path& slide, const fs::path& folder) const;

 private:
  void search(const Slide& slide, const fs::path& folder) const;

  const SearchSettings* settings_;
  const Question* question_;
  std::string model_key_;
  fs::file_time_type started_ = fs::file_time_type::clock::now();
};

/// What a folder says of its slide: status (which may be failed), the number of regions, and any error.
Json read_slide_outcome(const fs::path& folder);

}  // namespace pathvg
