#include "apps/reports/cohort.h"

#include <map>
#include <set>

#include "base/core/digest.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/patients.h"
#include "base/core/progress.h"
#include "base/core/random.h"
#include "base/core/strings.h"

namespace pathvg::reports {
namespace {

/// Finds the slides' feature files, and checks that they are all of one kind.
class FeatureIndex {
 public:
  explicit FeatureIndex(const std::vector<std::string>& sources) {
    for (const fs::path& file : tiles::list_feature_files(sources)) files_[slide_key(file.string())].insert(file);
  }

  std::vector<Case> cases_of(const fs::path& path, const std::string& label_column) {
    const std::vector<SlideReport> all = for_each_slide(read_reports(path, label_column));
    std::vector<Case> cases;
    std::map<std::string, std::vector<std::string>> left_out;
    Progress progress({"opening", "slides", std::ssize(all)});
    for (int64_t done = 0; const SlideReport& report : all) {
      progress.update(done++);
      const auto found = files_.find(slide_key(report.id));
      if (trim(report.text).empty() || found == files_.end()) {
        left_out[found == files_.end() ? "no file of features" : "an empty report"].push_back(report.id);
        continue;
      }
      const fs::path& file = *found->second.begin();
      if (found->second.size() > 1)
        refuse("{} could be {} or {}; name one folder of features", report.id, file.string(),
               found->second.rbegin()->string());
      if (const int64_t tiles = count_tiles(file); tiles > 0) {
        cases.push_back({report, parse_report(report.text), file, tiles});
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
  /// A row that names a patient stands for each slide whose name starts with that id, and with no longer one.
  [[nodiscard]] std::vector<SlideReport> for_each_slide(const std::vector<SlideReport>& rows) const {
    std::set<std::string> ids;
    for (const SlideReport& row : rows) ids.insert(slide_key(row.id));
    std::vector<SlideReport> slides;
    for (const SlideReport& row : rows) {
      const std::string id = slide_key(row.id);
      const bool is_barcode = !patient_in_name(id).empty();
      const size_t before = slides.size();
      for (auto file = files_.lower_bound(id);
           (row.is_of_patient || is_barcode) && file != files_.end() && file->first.starts_with(id); ++file) {
        const std::string& name = file->first;
        // A TCGA sample's barcode, such as TCGA-AB-1234-01, goes on with a letter in its slides' names.
        const auto fits = [&](const std::string& start) {
          return continues_id(start, name) ||
                 (is_barcode && name.starts_with(start) && std::isalpha(name[start.size()]) != 0);
        };
        bool has_closer_row = false;
        for (size_t length = id.size() + 1; length <= name.size(); ++length)
          has_closer_row |= ids.contains(name.substr(0, length)) && fits(name.substr(0, length));
        if (fits(id) && !has_closer_row && name != id) slides.emplace_back(row).id = file->second.begin()->filename();
      }
      if (!row.is_of_patient && files_.contains(id)) slides.resize(before);
      if (slides.size() == before || files_.contains(id)) slides.push_back(row);
    }
    return slides;
  }

  int64_t count_tiles(const fs::path& file) {
    const tiles::FeatureFileInfo info = tiles::describe_feature_file(file);
    if (info.tiles == 0) return 0;
    if (kind_.width == 0) kind_ = FeatureKind::of(info);
    within(file.string(), [&] { kind_.check(info); });
    // What the first file does not say, a later one may, and the rest must then agree with that.
    const FeatureKind own = FeatureKind::of(info);
    if (kind_.weights.empty()) kind_.weights = own.weights;
    if (kind_.tile_microns == 0) kind_.tile_microns = own.tile_microns;
    return info.tiles;
  }

  std::map<std::string, std::set<fs::path>> files_;
  FeatureKind kind_;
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

std::set<std::string> patients_in_split(const std::vector<Case>& cases, const char* split) {
  std::set<std::string> patients;
  for (const Case& one : cases) {
    if (one.source.split == split) patients.insert(one.source.patient);
  }
  return patients;
}

void refuse_unlearnable(const std::vector<Case>& cases, const fs::path& file) {
  std::set<std::string> different;
  for (const Case& one : cases) different.insert(slot_key(one.source.text));
  if (different.size() == 1)
    refuse("{}: all its slides have the same label, \"{:.80}\", so there is nothing to learn", file.string(),
           cases[0].source.text);
  const bool has_fractions = std::ranges::any_of(
      different, [](const std::string& label) { return label.find_first_of(".,") != std::string::npos; });
  if (std::ranges::all_of(different, [](const std::string& label) { return parse_decimal(label).has_value(); }) &&
      (different.size() > most_grades || (has_fractions && 2 * different.size() > cases.size())))
    refuse(
        "{}: its labels are {} different numbers, and pathvg learns classes and not continuous values; divide them "
        "into a few groups",
        file.string(), different.size());
}

}  // namespace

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
  refuse_unlearnable(cohort.train, options.reports);
  if (const size_t tested = take_patients(cohort.train, patients_in_split(cohort.train, "test")).size(); tested > 0)
    log_info("{} slides are of patients in the table's own test split, and are left out", tested);
  if (options.val_reports.empty() && !cohort.train.empty()) {
    const std::set<std::string> own = patients_in_split(cohort.train, "val");
    cohort.validation = take_patients(cohort.train, own.empty() ? choose_held_out(cohort.train, options) : own);
  } else if (!cohort.train.empty()) {
    cohort.validation = index.cases_of(options.val_reports, options.label_column);
    if (const size_t shared = take_patients(cohort.train, validation_patients(cohort)).size(); shared > 0)
      log_warning("{} training slides are of patients in {}, and are left out", shared, options.val_reports.string());
  }
  if (cohort.train.empty())
    refuse("{}: all its patients are in the validation reports too, or are for testing", options.reports.string());
  cohort.kind = index.kind();
  const auto is_whole = [](const Case& one) { return !one.report.whole.empty(); };
  log_info(
      "{} slides of {} patients to train on, and {} to validate on; {} of the training reports do not print back from "
      "their slots, and are kept whole",
      cohort.train.size(), patients_of(cohort.train).size(), cohort.validation.size(),
      std::ranges::count_if(cohort.train, is_whole));
  return cohort;
}

std::vector<SlideReport> training_reports(const Cohort& cohort) {
  std::vector<SlideReport> sources;
  for (const Case& one : cohort.train) sources.push_back(one.source);
  return sources;
}

Vocabulary whole_vocabulary(const Cohort& cohort) {
  std::vector<Report> reports;
  for (const Case& one : cohort.train) reports.push_back(one.report);
  return Vocabulary(reports);
}

std::string fingerprint(const Cohort& cohort) {
  std::string digest = std::to_string(cohort.kind.width);
  for (const std::vector<Case>* cases : {&cohort.train, &cohort.validation}) {
    for (const Case& one : *cases)
      digest = sha1(fmt::format("{} {} {} {}", digest, slide_key(one.source.id), one.tiles, one.report.printed()));
    digest += "/";
  }
  return digest;
}

}  // namespace pathvg::reports
