#pragma once

#include "grounding/models/model.h"
#include "grounding/task/options.h"
#include "ml/device/runtime.h"
#include "ml/dist/group.h"
#include "ml/pipeline/training_set.h"
#include "ml/train/task.h"

namespace pathvg::tasks {

/// Learning to find the box that an expression describes.
class GroundingTask final : public train::Task {
 public:
  /// All that these refer to must outlive the task.
  struct Parts {
    grounding::Model& model;  ///< On the runtime's device.
    const pipeline::TrainingSet& set;
    const datasets::Split& validation;  ///< May have no rows.
    GroundingOptions options;
    double head_rate;  ///< The learning rate of what has none of its own.
    device::Runtime runtime;
    dist::Group group;
  };

  explicit GroundingTask(Parts parts);

  [[nodiscard]] torch::nn::Module& model() const override { return parts_.model; }
  [[nodiscard]] tensors::Metadata describe_model() const override {
    return grounding::spec_to_metadata(parts_.model.spec());
  }
  [[nodiscard]] std::vector<train::ParameterGroup> parameter_groups() const override;
  [[nodiscard]] size_t row_count() const override { return parts_.set.size(); }
  [[nodiscard]] std::string fingerprint() const override;
  [[nodiscard]] std::string describe_rows(std::span<const size_t> rows) const override;
  [[nodiscard]] std::vector<std::string> loss_names() const override { return {"loss", "l1", "giou", "score"}; }
  [[nodiscard]] train::LoadedBatch load(std::span<const size_t> rows, int64_t epoch) const override;
  /// Also fits the thresholds of a model with a confidence, and stores them in its spec.
  [[nodiscard]] std::optional<train::Validation> validate(const std::function<void()>& between_batches) const override;

  /// The weighted sum, and then its L1, GIoU and score terms.
  [[nodiscard]] std::vector<Tensor> losses(const pipeline::Batch& batch) const;

 private:
  /// Has a frozen foundation encoder read each view of each image only once, if they all fit in memory.
  void cache_features_if_few() const;

  Parts parts_;
  pipeline::Collator collator_;
};

}  // namespace pathvg::tasks
