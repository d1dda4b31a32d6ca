#pragma once

#include "apps/reports/calibration.h"
#include "apps/reports/cohort.h"
#include "apps/reports/model.h"
#include "apps/reports/reference_cases.h"
#include "ml/device/runtime.h"

namespace pathvg::reports {

/// The file in a run's folder that holds the training slides' names and reports.
inline constexpr const char* cases_file_name = "training_cases.safetensors";

/// A model that is ready to write reports, and holds nothing that is one patient's own.
struct FinishedModel {
  /// Of a model of version 1, it leaves out the training cases, and the phrases that few of them share.
  static FinishedModel read(const fs::path& file, const device::Runtime& runtime);
  void write(const fs::path& file, const Json& config) const;

  /// Reads a run's file of cases, or those in a model of version 1. Refuses the cases of other weights.
  [[nodiscard]] NamedCases read_cases(const fs::path& file) const;
  void write_cases(const fs::path& file, const NamedCases& cases) const;

  std::shared_ptr<ReportModel> model;
  TrainingSpread spread = {};
  Temperatures temperatures = {};
  size_t calibration_slides = 0;
};

/// Calibrates a checkpoint's confidences on the validation slides, and writes the training cases beside it. `target`
/// may be the same file as `source`.
void finish_checkpoint(const fs::path& source, const fs::path& target, const Cohort& cohort,
                       const device::Runtime& runtime);

/// Writes a copy that also lacks the paths of the machine that trained it.
void export_report_model(const fs::path& source, const fs::path& target);

/// The mean of a slide's tiles [N, D], as TrainingSpread holds them.
Tensor standardized_mean(const ReportModel& model, const Tensor& features, const device::Runtime& runtime);

}  // namespace pathvg::reports
