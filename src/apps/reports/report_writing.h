#pragma once

#include <span>

#include "apps/reports/written_report.h"
#include "data/slide/tissue_options.h"
#include "ml/device/options.h"

namespace pathvg::reports {

struct ReportWriteSettings {
  fs::path checkpoint;
  std::vector<std::string> features;
  std::vector<std::string> slide;
  fs::path output_dir;
  fs::path cases;
  double min_confidence = 0.8;
  std::string encoder;
  double mpp = 0;
  bool json = false;
  slide::TissueOptions tissue;
  device::RuntimeOptions runtime;

  void declare(OptionSet& set);
};

/// Writes a report for each slide, with its page and its evidence. A slide that fails is listed with its error.
std::vector<WrittenReport> write_slide_reports(const ReportWriteSettings& settings);

/// The contents of details.json.
Json details_of(std::span<const WrittenReport> reports);

}  // namespace pathvg::reports
