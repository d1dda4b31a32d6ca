#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "pathvg/core/error.h"
#include "pathvg/core/image_view.h"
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
  double mpp =
      0;  ///< For an objects model: the images' microns per pixel; 0 is the file's own, or else as in training.
};

struct Query {
  std::string text;
  /// If empty, a model that was trained with knowledge takes it from its glossary.
  std::vector<std::string> knowledge = {};
};

/// Finds the region of an image that a sentence describes. Throws InputError on bad input. It leaves the
/// process's settings as it found them, so several Predictors can live side by side. Several threads may
/// call one Predictor at once.
class Predictor {
 public:
  /// `checkpoint` is a file, or a run's folder.
  explicit Predictor(const std::filesystem::path& checkpoint, const PredictorOptions& options = {});

  /// The best box.
  [[nodiscard]] ScoredBox locate(const std::filesystem::path& image, const std::string& text) const;
  /// Up to `count` boxes for each query. The image is encoded once.
  [[nodiscard]] std::vector<Prediction> predict(const std::filesystem::path& image, const std::vector<Query>& queries,
                                                int count = 1) const;
  /// For each query, every box that reaches the model's threshold for its text, which may be none. Refuses a model that
  /// has no confidence.
  [[nodiscard]] std::vector<Prediction> find_all(const std::filesystem::path& image,
                                                 const std::vector<Query>& queries) const;

  // The same three for an image in memory, which is read only during the call.
  [[nodiscard]] ScoredBox locate(const ImageView& image, const std::string& text) const;
  [[nodiscard]] std::vector<Prediction> predict(const ImageView& image, const std::vector<Query>& queries,
                                                int count = 1) const;
  [[nodiscard]] std::vector<Prediction> find_all(const ImageView& image, const std::vector<Query>& queries) const;

  /// The least confidence at which a box for this text counts as found. Training fits it on held-out data.
  [[nodiscard]] double threshold(const std::string& text) const;
  /// A warning if the text is unlike those that the model was trained on, and otherwise an empty string.
  [[nodiscard]] std::string doubt_about(const std::string& text) const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace pathvg
