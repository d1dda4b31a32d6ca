#pragma once

#include "apps/reports/model.h"
#include "apps/reports/written_report.h"
#include "base/core/observer.h"
#include "data/slide/tissue_options.h"
#include "ml/dist/group.h"
#include "ml/dist/options.h"
#include "ml/train/run.h"

namespace pathvg::commands {

struct ReportTrainSettings {
  fs::path output_dir;
  int max_tiles = 4096;
  reports::CohortOptions data;
  reports::ReportModelOptions model;
  train::TrainOptions train{.epochs = 30,
                            .batch_size = 8,
                            .lr = 5e-4,
                            .weight_decay = 0.01,
                            .clip_max_norm = 5,
                            .schedule = train::Decay::cosine,
                            .freeze_epochs = 0};
  // Each loading thread holds a batch of features, and files are read one at a time, so more threads would gain
  // nothing.
  device::RuntimeOptions runtime{.precision = device::Precision::fp32, .num_workers = 1};
  dist::DistOptions dist;  ///< For run_ranks. The command itself works with the group that it is given.

  void declare(OptionSet& set);
};

/// Trains a model that writes reports, or goes on with the run in the output folder. Every rank of the group calls it.
train::TrainResult train_report_model(ReportTrainSettings settings, Observer& observer, const dist::Group& group = {});

struct ReportWriteSettings {
  fs::path checkpoint;
  std::vector<std::string> features;
  std::vector<std::string> slide;
  fs::path output_dir;
  fs::path cases;
  double min_confidence = 0.8;
  std::string encoder;
  double mpp = 0;
  bool json = false;  ///< For the command line's printing.
  slide::TissueOptions tissue;
  device::RuntimeOptions runtime;

  void declare(OptionSet& set);
};

struct ReportWriteResult {
  std::vector<reports::WrittenReport> slides;  ///< A slide that fails stops no other, and is listed with its error.

  /// The contents of details.json.
  [[nodiscard]] Json to_json() const;
};

/// Writes a report for each slide, with its page and its evidence.
ReportWriteResult write_slide_reports(const ReportWriteSettings& settings, Observer& observer);

}  // namespace pathvg::commands
