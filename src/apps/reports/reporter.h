#pragma once

#include "apps/reports/finished_model.h"

namespace pathvg::reports {

/// Writes reports with a finished checkpoint. The caller holds a RuntimeScope.
class Reporter {
 public:
  /// `checkpoint` is a file, or a run's folder. Reports show similar cases only if `cases` names their file.
  Reporter(const fs::path& checkpoint, const fs::path& cases, const device::Runtime& runtime);

  [[nodiscard]] const ReportModelSpec& spec() const { return finished_.model->spec(); }
  /// Fills in `report`, which comes with its id and name. `least_confidence` divides sure slots from unsure ones.
  void write(const tiles::SlideFeatures& slide, double least_confidence, WrittenReport& report) const;

 private:
  device::Runtime runtime_;
  FinishedModel finished_;
  std::optional<NamedCases> cases_;
};

}  // namespace pathvg::reports
