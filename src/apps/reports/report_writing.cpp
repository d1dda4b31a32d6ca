#include "apps/reports/report_writing.h"

#include <map>

#include "apps/reports/reporter.h"
#include "apps/reports/slide_report.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/output/folder_lock.h"
#include "base/output/output_folder.h"
#include "base/output/table.h"
#include "data/regions/geojson.h"
#include "data/slide/for_each_slide.h"
#include "data/slide/scale.h"
#include "ml/device/runtime_scope.h"
#include "ml/tiles/embedding.h"

namespace pathvg::reports {
namespace {

constexpr int report_details_version = 1;

struct SlideToReport {
  std::string name;
  fs::path features;
  slide::ListedSlide slide = {};  ///< Its path is empty if only the features were given.
  std::string error = {};         ///< Why it has no features, or lacks some tiles.
};

/// Embeds the slides as the training slides were, into the output folder, where a later run finds them again.
std::vector<SlideToReport> embed_for_reports(const ReportWriteSettings& settings, const FeatureKind& kind) {
  if (kind.embedding.is_null())
    refuse(
        "the model learnt from another tool's features, which pathvg cannot repeat; make them with that tool, and give "
        "--features too");
  auto embedding = settings_from<tiles::EmbedSettings>(kind.embedding);
  if (!settings.encoder.empty()) embedding.encoder = settings.encoder;
  if (embedding.encoder.empty())
    refuse("the training features do not say where their encoder {} is; give --encoder", kind.encoder);
  embedding.slide = settings.slide;
  embedding.output_dir = settings.output_dir / "features";
  embedding.grid.mpp = settings.mpp;
  embedding.grid.tissue = settings.tissue;
  embedding.runtime = settings.runtime;
  std::vector<SlideToReport> slides;
  for (const tiles::EmbeddedSlide& one : tiles::embed_slides(embedding))
    slides.push_back(
        {one.file.stem(), one.status == "failed" ? fs::path() : one.file, {one.slide, one.file.stem()}, one.error});
  return slides;
}

/// With slides as well as features, the slides say which features are wanted.
std::vector<SlideToReport> match_features(const ReportWriteSettings& settings) {
  std::map<std::string, fs::path> files;
  for (const fs::path& file : tiles::list_feature_files(settings.features)) {
    const auto [first, is_new] = files.try_emplace(slide_key(file.string()), file);
    if (!is_new && first->second != file)
      refuse("{} and {} are features of one slide; name one folder of features", first->second.string(), file.string());
  }
  std::vector<SlideToReport> slides;
  if (settings.slide.empty()) {
    for (const auto& [key, file] : files) slides.push_back({storable_name(file.stem()), file});
    return slides;
  }
  for (const slide::ListedSlide& listed : slide::list_slides({settings.slide.begin(), settings.slide.end()})) {
    const auto found = files.find(slide_key(listed.name + ".h5"));
    slides.push_back({listed.name,
                      {},
                      listed,
                      fmt::format("{}: has no {}.h5 among the features", listed.path.string(), listed.name)});
    if (found != files.end()) std::tie(slides.back().features, slides.back().error) = std::pair(found->second, "");
  }
  return slides;
}

/// STAMP's places are in microns, and the slide's scale turns them into its pixels.
void convert_to_pixels(tiles::SlideFeatures& features, const slide::Slide& slide, double given_mpp) {
  const double mpp = features.info.in_microns ? slide::find_scale(slide, given_mpp).mpp : 0;
  if (mpp == 0) return;
  features.corners /= mpp;
  features.info.side /= mpp;
  features.info.mpp = mpp;
  features.info.in_microns = false;
}

void refuse_other_slide(const tiles::SlideFeatures& features, const SlideToReport& wanted, const slide::Slide& slide,
                        const slide::TissueOptions& tissue) {
  const auto reaches = [&](int64_t axis, int end) {
    return features.corners.select(1, axis).max().item<double>() >= end;
  };
  const bool lies_outside = features.info.tiles > 0 && !features.info.in_microns &&
                            (reaches(0, slide.size().width) || reaches(1, slide.size().height));
  if (lies_outside || !tiles::may_be_features_of(features.info, slide, tissue.for_slide(wanted.slide).region))
    refuse("{}: holds the features of another slide than {}; embed that slide", wanted.features.string(),
           slide.path().string());
}

void write_evidence(const fs::path& file, const WrittenReport& report, const slide::Slide* slide) {
  std::vector<Region> regions;
  std::vector<std::string> names;
  for (const DraftFinding& finding : report.draft.findings) {
    for (const auto& [box, share] : report.evidence[names.size()])
      regions.push_back({{box}, finding.slot.value, share});
    names.push_back(finding.slot.value);
  }
  regions::write_geojson(file, regions, slide != nullptr ? slide->bounds().tl() : cv::Point(), names);
}

WrittenReport report_on(const SlideToReport& wanted, const Reporter& reporter, const ReportWriteSettings& settings,
                        const fs::path& folder) {
  const fs::path& path = wanted.slide.path;
  WrittenReport report{.id = path.empty() ? wanted.name : storable_name(path.filename()), .name = wanted.name};
  std::optional<slide::Slide> slide;
  report.error = wanted.features.empty() ? wanted.error : failure_of_item(wanted.features, [&] {
    tiles::SlideFeatures features = tiles::read_feature_file(wanted.features);
    if (path.empty() && !features.info.slide_file.empty()) report.id = storable_name(features.info.slide_file);
    if (!path.empty())
      convert_to_pixels(features, slide.emplace(path), wanted.slide.mpp > 0 ? wanted.slide.mpp : settings.mpp);
    if (slide) refuse_other_slide(features, wanted, *slide, settings.tissue);
    if (features.info.keys && features.info.keys->slide.empty())
      report.cautions.emplace_back("some of the slide's tiles could not be read");
    within(wanted.features.string(), [&] { reporter.write(features, settings.min_confidence, report); });
  });
  if (report.in_microns)
    report.cautions.emplace_back("its tiles' places are in microns, so a file for QuPath needs --slide and its scale");
  const slide::Slide* shown = slide && !report.in_microns ? &*slide : nullptr;
  if (report.status == "written" && !report.in_microns)
    write_evidence(folder / "evidence" / (report.name + ".geojson"), report, shown);
  write_report_page(folder / "pages" / (report.name + ".html"), report, shown);
  report.tiles = {};  // Only the page needs them, and a cohort has millions.
  return report;
}

void write_cohort_files(const fs::path& folder, const std::vector<WrittenReport>& written, const std::string& model) {
  std::vector<SlideReport> submission;
  Table table({{"slide"},
               {.name = "status", .holds_keywords = true},
               {"report"},
               {"first_finding"},
               {"confidence", "{:.3f}"},
               {"unsure"},
               {"unlike_training"}});
  for (const WrittenReport& report : written) {
    if (report.status != "failed") submission.push_back({report.id, report.text()});
    const DraftSlot first = report.draft.findings.empty() ? DraftSlot() : report.draft.findings[0].slot;
    table.add({{"slide", report.id},
               {"status", report.status},
               {"report", report.text()},
               {"first_finding", first.value},
               {"confidence", first.value.empty() ? Json() : Json(first.confidence)},
               {"unsure", fmt::format("{}", fmt::join(report.unsure, "; "))},
               {"unlike_training", report.is_unlike_training()}});
  }
  write_reports(folder / "reports.json", submission);
  write_file(folder / "reports.csv", table.to_csv());
  write_json(folder / "details.json", details_of(written));
  write_report_index(folder / "reports.html", written, model);
}

/// Slides in different folders may share a file name, and a submission must not have one id twice.
void make_ids_unique(std::vector<WrittenReport>& slides) {
  std::map<std::string, int> uses;
  for (const WrittenReport& report : slides) ++uses[slide_key(report.id)];
  for (WrittenReport& report : slides) {
    if (uses[slide_key(report.id)] > 1) report.id = report.name;
  }
}

}  // namespace

void ReportWriteSettings::declare(OptionSet& set) {
  set.begin_group("Reports");
  set.add("checkpoint", &checkpoint, "A model from report train: its run's folder, or its best checkpoint");
  set.add("features", &features, "A file of a slide's features, or a folder of them; may be repeated");
  set.add("slide", &slide, slide::slides_help);
  set.add("output_dir", &output_dir, "Folder for reports.json, the pages and the evidence");
  set.add("cases", &cases,
          "Show the most similar training slides, by name and with their reports, from this file: the run's "
          "training_cases.safetensors");
  set.add("min_confidence", &min_confidence, "A slot with a lower confidence is called unsure").range(0, 1);
  set.add("encoder", &encoder, "For slides without --features: where the training slides' encoder is, if it has moved");
  set.add("mpp", &mpp, "The slide's microns per pixel; 0 reads them from the slide").range(0, 20);
  set.add("json", &json, "Print the contents of details.json in place of the table");
  tissue.declare(set);
  runtime.declare(set);
}

Json details_of(std::span<const WrittenReport> reports) {
  Json json = {{"version", report_details_version}, {"slides", Json::array()}};
  for (const WrittenReport& report : reports) json["slides"].push_back(report.to_json());
  return json;
}

std::vector<WrittenReport> write_slide_reports(const ReportWriteSettings& settings) {
  const FolderLock lock(settings.output_dir);
  OutputFolder output(
      settings.output_dir,
      {"report write", R"(reports\.(json|csv|html)|details\.json|pages/.+\.html|evidence/.+\.geojson)"});
  // The model is small, so only an encoder would gain from bfloat16.
  device::RuntimeOptions hardware = settings.runtime;
  if (hardware.precision == device::Precision::automatic) hardware.precision = device::Precision::fp32;
  const device::Runtime runtime = device::choose_runtime(hardware);
  const device::RuntimeScope scope(runtime);
  const Reporter reporter(settings.checkpoint, settings.cases, runtime);
  const std::vector<SlideToReport> slides =
      settings.features.empty() ? embed_for_reports(settings, reporter.spec().features) : match_features(settings);

  const auto report = [&](const SlideToReport& slide) {
    return report_on(slide, reporter, settings, output.staging());
  };
  std::vector<WrittenReport> written;
  for (auto& [one, failure] : slide::for_each_slide(slides, report)) {
    // A slide's own faults are in its report, so this is a page that could not be written.
    if (!failure.empty()) refuse("{}", failure);
    written.push_back(std::move(one));
  }
  // Earlier results must not make way for a list of failures.
  if (std::ranges::count(written, "failed", &WrittenReport::status) == std::ssize(slides))
    refuse("{}{}", written[0].error, slides.size() > 1 ? "; every other slide failed too" : "");
  make_ids_unique(written);
  write_cohort_files(output.staging(), written, settings.checkpoint);
  output.commit("reports.json");
  log_info("the reports and their evidence are in {}", (settings.output_dir / "reports.html").string());
  return written;
}

}  // namespace pathvg::reports
