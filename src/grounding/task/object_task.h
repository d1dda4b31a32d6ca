#pragma once

#include "grounding/outlining/crops.h"
#include "grounding/outlining/network.h"
#include "ml/device/runtime.h"
#include "ml/dist/group.h"
#include "ml/train/task.h"

namespace pathvg::tasks {

/// Learning to outline objects and tissue, and to name them.
class ObjectTask final : public train::Task {
 public:
  /// All that these refer to must outlive the task.
  struct Parts {
    std::shared_ptr<outlining::ObjectNetwork> network;  ///< On the runtime's device.
    const outlining::CropSet& crops;
    const std::vector<datasets::LabelledImage>& validation;  ///< May be empty.
    std::string validation_name;
    double rate;
    device::Runtime runtime;
    dist::Group group;
  };

  explicit ObjectTask(Parts parts) : parts_(std::move(parts)) {}

  [[nodiscard]] torch::nn::Module& model() const override { return *parts_.network; }
  [[nodiscard]] tensors::Metadata describe_model() const override { return parts_.network->spec.to_metadata(); }
  [[nodiscard]] std::vector<train::ParameterGroup> parameter_groups() const override;
  [[nodiscard]] size_t row_count() const override { return outlining::CropSet::size; }
  [[nodiscard]] std::string fingerprint() const override;
  [[nodiscard]] std::string describe_rows(std::span<const size_t> rows) const override;
  [[nodiscard]] std::vector<std::string> loss_names() const override { return {"loss", "outline", "name", "tissue"}; }
  [[nodiscard]] train::LoadedBatch load(std::span<const size_t> rows, int64_t epoch) const override;
  /// Also fits the limits, and stores them in the spec with each class's precision and recall.
  [[nodiscard]] std::optional<train::Validation> validate(const std::function<void()>& between_batches) const override;

 private:
  /// pixels: [B, H, W, 3], labels: [6, B, H, W] in the order of CropLabels, both bytes.
  [[nodiscard]] std::vector<Tensor> losses(const Tensor& pixels, const Tensor& labels) const;

  Parts parts_;
};

/// A model on the CPU for these labels: with random weights, or else with all those of `earlier` that still fit.
/// `backbone` names a foundation encoder, or is empty.
std::shared_ptr<outlining::ObjectNetwork> start_object_model(outlining::ObjectSpec spec, const std::string& backbone,
                                                             const outlining::ObjectNetwork* earlier);

}  // namespace pathvg::tasks
