#include "pathvg/reporting/cohort.h"

#include <map>
#include <set>

#include "pathvg/core/digest.h"
#include "pathvg/core/fail.h"
#include "pathvg/core/log.h"
#include "pathvg/core/progress.h"
#include "pathvg/core/random.h"
#include "pathvg/core/strings.h"

namespace pathvg::reporting {
namespace {

/// Finds the slides' feature files, and checks that they are all of one kind.
class FeatureIndex {
 public:
  explicit FeatureIndex(const std::vector<std::string>& sources) {
    for (const fs::path& file : tiles::list_feature_files(sources))
      files_[reports::slide_key(file.string())].insert(file);
  }

  std::vector<Case> cases_of(const fs::path& path, const std::string& label_column) {
    const std::vector<reports::SlideReport> all = reports::read_reports(path, label_column);
    std::vector<Case> cases;
    std::map<std::string, std::vector<std::string>> left_out;
    Progress progress({"opening", "slides", std::ssize(all)});
    for (int64_t done = 0; const reports::SlideReport& report : all) {
      progress.update(done++);
      const auto found = files_.find(reports::slide_key(report.id));
      if (trim(report.text).empty() || found == files_.end()) {
        left_out[found == files_.end() ? "no file of features" : "an empty report"].push_back(report.id);
        continue;
      }
      const fs::path& file = *found->second.begin();
      if (found->second.size() > 1)
        refuse("{} could be {} or {}; name one folder of features", report.id, file.string(),
               found->second.rbegin()->string());
      if (const int64_t tiles = count_tiles(file); tiles > 0) {
        cases.push_back({report, reports::parse_report(report.text), file, tiles});
      } else {
        left_out["no tissue"].push_back(report.id);
      }
    }
    for (const auto& [reason, ids] : left_out)
      log_warning("{}: {} slides have {}, and are left out:{}", path.string(), ids.size(), reason, list_some(ids));
    if (cases.empty())
      refuse("{}: has no slide with both a report and features; a slide such as case.svs needs a case.h5",
             path.string());
    return cases;
  }

  [[nodiscard]] const FeatureKind& kind() const { return kind_; }

 private:
  int64_t count_tiles(const fs::path& file) {
    const tiles::FeatureFileInfo info = tiles::describe_feature_file(file);
    if (info.tiles == 0) return 0;
    if (kind_.width == 0) kind_ = FeatureKind::of(info);
    const std::string caution = within(file.string(), [&] { return kind_.compare(info); });
    if (!caution.empty() && !std::exchange(has_warned_, true)) log_warning("{}: {}", file.string(), caution);
    return info.tiles;
  }

  std::map<std::string, std::set<fs::path>> files_;
  FeatureKind kind_;
  bool has_warned_ = false;
};

std::set<std::string> patients_of(const std::vector<Case>& cases) {
  std::set<std::string> patients;
  for (const Case& one : cases) patients.insert(one.source.patient);
  return patients;
}

/// The two files may name patients in different ways, or only one may, so a slide that is in both counts too.
std::set<std::string> validation_patients(const Cohort& cohort) {
  std::set<std::string> patients = patients_of(cohort.validation);
  std::set<fs::path> files;
  for (const Case& one : cohort.validation) files.insert(one.features);
  for (const Case& one : cohort.train) {
    if (files.contains(one.features)) patients.insert(one.source.patient);
  }
  return patients;
}

/// Moves the slides of these patients out of `cases`.
std::vector<Case> take_patients(std::vector<Case>& cases, const std::set<std::string>& patients) {
  const auto taken =
      std::ranges::stable_partition(cases, [&](const Case& one) { return !patients.contains(one.source.patient); });
  std::vector<Case> moved(std::make_move_iterator(taken.begin()), std::make_move_iterator(taken.end()));
  cases.erase(taken.begin(), taken.end());
  return moved;
}

std::set<std::string> choose_held_out(const std::vector<Case>& cases, const CohortOptions& options) {
  const std::set<std::string> all = patients_of(cases);
  if (options.val_share == 0) return {};
  if (all.size() < 2)
    refuse("{}: all its slides are of one patient, so none can be held out", options.reports.string());
  std::vector<std::string> patients(all.begin(), all.end());
  Random(options.holdout_seed, Stream::holdout).shuffle(patients);
  return {patients.begin(),
          patients.begin() + std::max(1L, std::lround(options.val_share * static_cast<double>(all.size())))};
}

}  // namespace

FeatureKind FeatureKind::of(const tiles::FeatureFileInfo& info) {
  FeatureKind kind{info.width, storable_name(info.encoder), info.side * (info.in_microns ? 1 : info.mpp)};
  if (!info.recipe) return kind;
  const tiles::EmbeddingRecipe& recipe = *info.recipe;
  kind.embedding = {{"encoder", storable_name(recipe.source)},
                    {"pooling", storable_name(recipe.pooling)},
                    {"imsize", recipe.imsize},
                    {"tile_size", recipe.tile_size},
                    {"magnification", recipe.magnification},
                    {"overlap", recipe.overlap}};
  return kind;
}

std::string FeatureKind::compare(const tiles::FeatureFileInfo& info) const {
  const FeatureKind other = of(info);
  if (other.width != width)
    refuse("has {} numbers for each tile, and the training slides have {}; use the same encoder and pooling for all",
           other.width, width);
  if (!encoder.empty() && !other.encoder.empty() && letters_and_digits(encoder) != letters_and_digits(other.encoder))
    refuse("is from the encoder {}, and the training slides are from {}", other.encoder, encoder);
  constexpr double most_scale_difference = 0.2;
  if (tile_microns > 0 && other.tile_microns > 0 &&
      std::abs(other.tile_microns / tile_microns - 1) > most_scale_difference)
    return fmt::format("its tiles are {:.0f} microns wide, and those of the training slides {:.0f}", other.tile_microns,
                       tile_microns);
  if (embedding.is_null() != other.embedding.is_null())
    return "its features are from another tool than the training slides'";
  return "";
}

void CohortOptions::declare(OptionSet& set) {
  set.begin_group("Data");
  // These are incidental, because data may move: a resumed run compares the slides themselves.
  set.add("reports", &reports, "The training reports: a JSON array of id and report, or a CSV table of slide and label")
      .incidental();
  set.add("val_reports", &val_reports,
          "Reports of other patients, which choose the best checkpoint and calibrate its confidences")
      .incidental();
  set.add("features", &features,
          "A folder with an .h5 file for each slide, from pathvg embed, TRIDENT, CLAM or STAMP; may be repeated")
      .incidental();
  set.add("label_column", &label_column, "The table's column to learn, if it is not called label or report")
      .incidental();
  set.add("val_share", &val_share,
          "Without --val_reports, this fraction of the patients is held out; 0 leaves the confidences uncalibrated")
      .range(0, 0.5)
      .incidental();
  set.add("holdout_seed", &holdout_seed, "Chooses the patients that are held out; --seed does not").incidental();
}

Cohort load_cohort(const CohortOptions& options) {
  FeatureIndex index(options.features);
  Cohort cohort{index.cases_of(options.reports, options.label_column), {}, {}};
  if (options.val_reports.empty()) {
    cohort.validation = take_patients(cohort.train, choose_held_out(cohort.train, options));
  } else {
    cohort.validation = index.cases_of(options.val_reports, options.label_column);
    if (const size_t shared = take_patients(cohort.train, validation_patients(cohort)).size(); shared > 0)
      log_warning("{} training slides are of patients in {}, and are left out", shared, options.val_reports.string());
    if (cohort.train.empty())
      refuse("{}: all its patients are in the validation reports too", options.reports.string());
  }
  cohort.kind = index.kind();
  const auto is_whole = [](const Case& one) { return !one.report.whole.empty(); };
  log_info(
      "{} slides of {} patients to train on, and {} to validate on; {} of the training reports do not print back from "
      "their slots, and are kept whole",
      cohort.train.size(), patients_of(cohort.train).size(), cohort.validation.size(),
      std::ranges::count_if(cohort.train, is_whole));
  return cohort;
}

std::string fingerprint(const Cohort& cohort) {
  std::string digest = std::to_string(cohort.kind.width);
  for (const std::vector<Case>* cases : {&cohort.train, &cohort.validation}) {
    for (const Case& one : *cases)
      digest =
          sha1(fmt::format("{} {} {} {}", digest, reports::slide_key(one.source.id), one.tiles, one.report.printed()));
    digest += "/";
  }
  return digest;
}

}  // namespace pathvg::reporting
