#pragma once

#include "apps/reports/cohort.h"
#include "apps/reports/vocabulary.h"
#include "ml/nn/linear.h"
#include "ml/tensors/safetensors.h"

// The axes are: B slides, N tiles, D the width of their features, H the model's width, F findings, and K logits.

namespace pathvg::reports {

struct ReportModelOptions {
  int hidden_dim = 256;
  double dropout = 0.25;

  void declare(OptionSet& set);
};

/// All that is needed to build a model again.
struct ReportModelSpec {
  ReportModelOptions options;
  FeatureKind features;
  Vocabulary vocabulary;

  [[nodiscard]] tensors::Metadata to_metadata() const;
  /// Refuses the metadata of any other kind of checkpoint.
  static ReportModelSpec from_metadata(const tensors::Metadata& metadata);
  static bool describes(const tensors::Metadata& metadata);
};

struct Bags {
  Tensor features;  ///< [B, N, D], with zeros after the tiles of a smaller slide.
  Tensor is_tile;   ///< [B, N]
};

struct SlideOutputs {
  Tensor logits;       ///< [B, K], laid out as the vocabulary says.
  Tensor tile_logits;  ///< [B, N, F]: what each tile would say of each finding by itself.
  Tensor attention;    ///< [B, N, F]. A finding's logit is the sum over the tiles of this times `tile_logits`.
  Tensor embedding;    ///< [B, H]: what the model has attended to, for finding similar slides.
};

/// Attention-based multiple-instance learning (Ilse et al., 2018), with gated attention of its own for each finding.
/// Since a finding's logit is a weighted sum of its tiles' logits, the tiles that support it can be named exactly.
class ReportModel : public torch::nn::Module {
 public:
  explicit ReportModel(ReportModelSpec spec);

  [[nodiscard]] const ReportModelSpec& spec() const { return spec_; }
  /// Sets the mean and the deviation by which features are standardised, from a sample of tiles [N, D].
  void fit_standardization(const Tensor& tiles);
  /// Starts each finding's logit at its share of the training reports, so that the first steps are not spent on that.
  void start_from_frequencies(size_t reports);
  [[nodiscard]] Tensor standardized(const Tensor& features) const { return (features - mean_).div_(deviation_); }

  SlideOutputs forward(const Bags& bags);

 private:
  /// pooled: [B, 1 + F, H], for the whole slide and then for each finding. mean: [B, H]. Returns the choices' logits.
  Tensor choice_logits(const Tensor& pooled, const Tensor& mean);

  ReportModelSpec spec_;
  Tensor mean_;
  Tensor deviation_;
  nn::Linear projection_;
  nn::Linear gates_;
  nn::Linear attention_;
  nn::Linear findings_;
  nn::Linear of_pooled_ = nullptr;
  nn::Linear of_mean_ = nullptr;
  // The choices' outputs are one for each value, and then a centre and a sharpness for each choice.
  Tensor branch_of_output_;  ///< The row of `pooled` that each output reads.
  Tensor choice_of_value_;
  Tensor size_of_value_;  ///< A measurement's size, scaled to lie from -1 to 1 within its choice.
  Tensor is_measurement_;
};

}  // namespace pathvg::reports
