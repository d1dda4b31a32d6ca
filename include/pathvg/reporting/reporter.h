#pragma once

#include "pathvg/device/runtime.h"
#include "pathvg/reporting/model.h"
#include "pathvg/reporting/reference_cases.h"

namespace pathvg::reporting {

/// Makes a checkpoint ready to write reports: it calibrates the confidences on the validation slides, and stores the
/// training slides for comparison. `target` may be the same file as `source`.
void finish_checkpoint(const fs::path& source, const fs::path& target, const Cohort& cohort,
                       const device::Runtime& runtime);

/// Writes reports with a finished checkpoint. The caller holds a RuntimeScope.
class Reporter {
 public:
  /// `checkpoint` is a file, or a run's folder.
  Reporter(const fs::path& checkpoint, const device::Runtime& runtime);

  [[nodiscard]] const ReportModelSpec& spec() const { return model_->spec(); }
  /// Fills in `report`, which comes with its id and name. `least_confidence` divides sure slots from unsure ones.
  void write(const tiles::SlideFeatures& slide, double least_confidence, WrittenReport& report) const;

 private:
  device::Runtime runtime_;
  std::shared_ptr<ReportModel> model_;
  std::unique_ptr<ReferenceCases> cases_;
  reports::Temperatures temperatures_;
  size_t calibration_slides_ = 0;
};

}  // namespace pathvg::reporting
