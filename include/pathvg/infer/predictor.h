#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "pathvg/core/error.h"
#include "pathvg/infer/prediction.h"

namespace pathvg {

struct PredictorOptions {
  std::string device = "auto";     ///< auto, cpu, cuda or cuda:N.
  std::string precision = "auto";  ///< auto, bf16 or fp32.
  std::string vocab = {};          ///< A vocab.txt, for a released .pth checkpoint.
  int imsize = 0;                  ///< Another canvas size than in training, for the dense model.
  int threads = 0;                 ///< CPU threads of each call; 0 is all cores.
  int max_query_len = 0;           ///< Tokens kept of each sentence; 0 is as in training.
  int knowledge_segments = -1;     ///< 0 for a text-only checkpoint that does not say so; -1 is as in training.
};

struct Query {
  std::string text;
  /// If empty, a model that was trained with knowledge takes it from its glossary.
  std::vector<std::string> knowledge = {};
};

/// Finds the region of an image that a sentence describes. Throws InputError on bad input. It leaves the
/// process's settings as it found them, so several Predictors can live side by side.
class Predictor {
 public:
  /// `checkpoint` is a file, or a run's folder.
  explicit Predictor(const std::filesystem::path& checkpoint, const PredictorOptions& options = {});

  /// The best box.
  [[nodiscard]] ScoredBox locate(const std::filesystem::path& image, const std::string& text) const;
  /// Up to `count` boxes for each query. The image is encoded once.
  [[nodiscard]] std::vector<Prediction> predict(const std::filesystem::path& image, const std::vector<Query>& queries,
                                                int count = 1) const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace pathvg
