#include "pathvg/search/slide_job.h"

#include <nlohmann/json.hpp>

#include "pathvg/core/digest.h"
#include "pathvg/core/fail.h"
#include "pathvg/core/log.h"
#include "pathvg/core/strings.h"
#include "pathvg/core/version.h"
#include "pathvg/search/tables.h"

namespace pathvg::search {
namespace {

constexpr const char* regions_file = "regions.json";
constexpr const char* geojson_file = "regions.geojson";
constexpr const char* journal_file = "progress.jsonl";
constexpr const char* error_file = "error.txt";

/// Reads one value from an earlier regions.json. Returns null if that file is absent or damaged, or lacks the key.
Json earlier_value(const fs::path& folder, const char* key) try {
  const Json earlier = read_json(folder / regions_file);
  return earlier.is_object() ? earlier.value(key, Json()) : Json();
} catch (const InputError&) {
  return {};
}

bool holds_answer(const fs::path& folder, const std::string& key) {
  return fs::exists(folder / "report.html") && fs::exists(folder / "summary.csv") &&
         fs::exists(folder / geojson_file) && earlier_value(folder, "key") == key &&
         earlier_value(folder, "complete") == true;
}

OutputFolder::Claim claim_of(const fs::path& folder, std::vector<fs::path> inputs) {
  const bool has_record = starts_like(folder / regions_file, "\"mpp_source\"");
  const bool has_results = has_record || (fs::exists(folder / ".lock") && fs::exists(folder / error_file));
  const char* released_names =
      R"(regions\.json|report\.html|error\.txt|(tissue|heat|crops/region_([01]\d|2[0-4]))\.jpg)";
  // Beside a search's record, a changed regions.geojson holds the user's corrections, and is set aside.
  return {
      "search",
      fmt::format(
          R"(regions\.(json|csv{})|summary\.csv|report\.html|error\.txt|(tissue|overlay|heat|heat_\d+|crops/region_\d\d+)\.jpg)",
          has_record ? "" : "|geojson"),
      std::move(inputs), has_results ? released_names : ""};
}

/// Users save their corrections over regions.geojson. So if it differs from what the last search wrote, it is kept
/// under another name. So is the record of that search, from which import learns which regions were deleted.
void set_corrections_aside(const fs::path& folder, const OutputFolder& output) {
  if (!fs::exists(folder / geojson_file) || output.owns(geojson_file)) return;
  const std::string contents = read_file(folder / geojson_file);
  if (const std::string digest = sha256(contents); earlier_value(folder, "geojson_sha256") != digest) {
    fs::path kept = folder / fmt::format("edited-{:.8}.geojson", digest);
    for (int number = 2; !write_if_absent(kept, contents); ++number)
      kept = folder / fmt::format("edited-{:.8}-{}.geojson", digest, number);
    if (fs::exists(folder / regions_file))
      std::ignore = write_if_absent(fs::path(kept).replace_extension(".json"), read_file(folder / regions_file));
    log_warning("{} is not as the last search left it, and is kept as {}", geojson_file, kept.string());
  }
  fs::remove(folder / geojson_file);
}

Json values_of(SearchOptions options) { return OptionSet(options).values(); }

/// Empty if every tile could be read.
std::string describe_unreadable(const std::vector<tiles::UnreadableTile>& tiles, const fs::path& folder) {
  if (tiles.empty()) return "";
  return fmt::format("{}; {} tiles could not be read, and {} has the answer for the rest", tiles[0].reason,
                     tiles.size(), folder.empty() ? "the result" : folder.string());
}

}  // namespace

SlideOutcome SlideJob::run(const slide::ListedSlide& slide, const fs::path& folder) const {
  SlideOutcome failed{.slide = slide.path, .name = slide.name, .folder = folder, .status = "failed"};
  SlideOutcome outcome = failed;
  std::optional<FileLock> lock;
  std::optional<OutputFolder> output;
  failed.error = failure_of_item(slide.path, [&] {
    if (!folder.empty()) {
      OutputFolder::Claim claim = claim_of(folder, {slide.path, settings_.search.tissue.region, slide.region});
      if (!lock.emplace(folder / ".lock").try_lock()) refuse("{}: another search is writing there", folder.string());
      AtomicFile::remove_leftovers(folder);
      output.emplace(folder, std::move(claim));
    }
    search(options_for(slide), output ? &*output : nullptr, outcome);
  });
  if (failed.error.empty()) return outcome;
  if (!output) return failed;
  if (fs::exists(folder / regions_file))
    failed.error += "; the regions in " + folder.string() + " are an earlier search's";
  // This drops whatever the failed search had staged.
  output.emplace(folder, claim_of(folder, {}));
  write_file(output->staging() / error_file, failed.error + "\n");
  output->add_staged();
  return failed;
}

SearchOptions SlideJob::options_for(const slide::ListedSlide& slide) const {
  SearchOptions options = settings_.search;
  if (slide.mpp > 0) options.scale.mpp = slide.mpp;
  options.tissue = options.tissue.for_slide(slide);
  return options;
}

void SlideJob::search(const SearchOptions& options, OutputFolder* output, SlideOutcome& outcome) const {
  const slide::Slide slide(outcome.slide);
  const fs::path& folder = outcome.folder;
  if (!folder.empty() && !options.tissue.region.empty()) refuse_same_file(options.tissue.region, folder / geojson_file);
  // Each key covers one more stage of the work: a tile's features, then its boxes, then the merged regions.
  const std::string features_key = sha256(settings_.model_key + slide.fingerprint());
  const std::string scan_key = sha256(features_key + json_line({question_->texts, question_->least_score}));
  const std::string key = sha256(scan_key + json_line(values_of(options)) + version() +
                                 (options.tissue.region.empty() ? "" : read_file(options.tissue.region)));
  if (output != nullptr && holds_answer(folder, key)) {
    if (output->owns(error_file)) fs::remove(folder / error_file);
    log_info("{}: already has this answer", folder.string());
    read_answer(read_json(folder / regions_file), outcome);
    return;
  }

  std::optional<tiles::FeatureStore> store;
  if (!settings_.features.empty()) store.emplace(settings_.features, features_key, settings_.feature_bytes, started_);
  std::optional<Journal> journal;
  if (!folder.empty()) journal.emplace(folder / journal_file, scan_key, question_->texts.size());
  const SearchResult result =
      search_slide(slide, *question_, options, journal ? &*journal : nullptr, store ? &*store : nullptr);
  Json json = search_to_json(slide, result);
  json["key"] = key;
  json["run"] = {{"pathvg", version()},
                 {question_->scores_whole_tiles ? "encoder" : "checkpoint", settings_.model},
                 {"settings", values_of(options)}};
  read_answer(json, outcome);
  outcome.error = describe_unreadable(result.record.unreadable, folder);
  if (output != nullptr) write_answer(*output, slide, result, outcome, std::move(json));
}

void SlideJob::write_answer(OutputFolder& output, const slide::Slide& slide, const SearchResult& result,
                            const SlideOutcome& outcome, Json json) const {
  const fs::path& folder = outcome.folder;
  const fs::path staging = output.staging();
  slide::write_geojson(staging / geojson_file, result.regions, slide.bounds().tl(), result.texts);
  write_tables(staging, {&outcome, 1}, result.texts);
  json["geojson_sha256"] = file_sha256(staging / geojson_file);
  settings_.write_pictures(staging, slide, result);
  write_json(staging / regions_file, json);
  set_corrections_aside(folder, output);
  // The presence of regions.json means a finished search, with its own pictures.
  output.commit(regions_file);
  if (result.record.unreadable.empty()) fs::remove(folder / journal_file);
}

}  // namespace pathvg::search
