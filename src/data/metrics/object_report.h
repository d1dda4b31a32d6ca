#pragma once

#include "data/metrics/object_scores.h"

namespace pathvg::metrics {

/// A split's labels, what a model found in each of its images, and the scores.
struct ScoredObjects {
  std::string name;
  std::vector<datasets::LabelledImage> images;
  std::vector<std::vector<objects::Object>> found;
  ObjectScores scores;
};

/// A page with the scores, the confusion matrices, and the worst images with their errors marked.
void write_object_report(const fs::path& path, const std::string& source, std::span<const ScoredObjects> splits);

}  // namespace pathvg::metrics
