#pragma once

#include "apps/reports/model.h"
#include "ml/device/runtime.h"
#include "ml/dist/group.h"
#include "ml/train/options.h"
#include "ml/train/task.h"

namespace pathvg::reports {

/// Runs the model on all the tiles [N, D] of one slide, without gradients. The results are on the CPU, and have no
/// batch axis.
SlideOutputs read_slide(ReportModel& model, const Tensor& features, const device::Runtime& runtime);

/// A model with random weights, whose standardisation fits the cohort.
std::shared_ptr<ReportModel> start_model(const Cohort& cohort, const ReportModelOptions& options);

/// Learning reports from slides' features, as a task of the training loop. A row is a slide.
class ReportTask final : public train::Task {
 public:
  struct Parts {
    ReportModel& model;
    const Cohort& cohort;
    train::TrainOptions options;
    int max_tiles = 0;  ///< A larger slide gives this many of its tiles, drawn anew in each epoch.
    device::Runtime runtime;
    dist::Group group;
  };

  explicit ReportTask(Parts parts);

  [[nodiscard]] torch::nn::Module& model() const override { return parts_.model; }
  [[nodiscard]] tensors::Metadata describe_model() const override { return description_; }
  [[nodiscard]] std::vector<train::ParameterGroup> parameter_groups() const override;
  [[nodiscard]] size_t row_count() const override { return parts_.cohort.train.size(); }
  [[nodiscard]] std::string fingerprint() const override { return reports::fingerprint(parts_.cohort); }
  [[nodiscard]] std::string describe_rows(std::span<const size_t> rows) const override;
  [[nodiscard]] std::vector<std::string> loss_names() const override { return {"loss", "findings", "choices"}; }
  [[nodiscard]] train::LoadedBatch load(std::span<const size_t> rows, int64_t epoch) const override;
  [[nodiscard]] std::optional<train::Validation> validate(const std::function<void()>& between_batches) const override;

 private:
  struct Wanted {
    Tensor findings;  ///< [B, F]: 1 for each finding of the report.
    Tensor values;    ///< [B, choices]: the index of the right value, or -1.
  };

  [[nodiscard]] Wanted wanted_for(const std::vector<const Case*>& cases) const;
  [[nodiscard]] std::vector<Tensor> losses(const Tensor& logits, const Wanted& wanted) const;

  Parts parts_;
  tensors::Metadata description_;  // Without the phrases that few patients have.
  // [choices, most values]: where each value's logit is, and whether the choice has that many values.
  Tensor logit_of_value_;
  Tensor is_value_;
};

}  // namespace pathvg::reports
