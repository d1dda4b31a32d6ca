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
  return fs::exists(folder / "report.html") && fs::exists(folder / "summary.csv") && fs::exists(folder / geojson_file) &&
         earlier_value(folder, "key") == key && earlier_value(folder, "complete") == true;
}

/// Users save their corrections over regions.geojson. So if it differs from what the last search wrote, it is renamed
/// and kept. So is the record of that search, from which import learns which regions were deleted.
void set_corrections_aside(const fs::path& folder) {
  if (!fs::exists(folder / geojson_file)) return;
  const std::string digest = file_sha256(folder / geojson_file);
  if (earlier_value(folder, "geojson_sha256") == digest) return;
  const fs::path kept = folder / fmt::format("edited-{:.8}.geojson", digest);
  if (fs::exists(folder / regions_file))
    write_file(fs::path(kept).replace_extension(".json"), read_file(folder / regions_file));
  fs::rename(folder / geojson_file, kept);
  log_warning("{} is not as the last search left it, and is kept as {}", geojson_file, kept.string());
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
  std::optional<FileLock> lock;
  if (!folder.empty()) {
    if (!lock.emplace(folder / ".lock").try_lock()) refuse("{}: another search is writing there", folder.string());
    AtomicFile::remove_leftovers(folder);
    fs::remove(folder / error_file);
  }
  SlideOutcome failed{.slide = slide.path, .name = slide.name, .folder = folder, .status = "failed"};
  try {
    SlideOutcome outcome = failed;
    search(options_for(slide), outcome);
    return outcome;
  } catch (const InputError& error) {
    failed.error = error.what();
    if (folder.empty()) return failed;
    if (fs::exists(folder / regions_file))
      failed.error += "; the regions in " + folder.string() + " are an earlier search's";
    write_file(folder / error_file, failed.error + "\n");
    return failed;
  }
}

SearchOptions SlideJob::options_for(const slide::ListedSlide& slide) const {
  SearchOptions options = settings_.search;
  if (slide.mpp > 0) options.scale.mpp = slide.mpp;
  if (!slide.region.empty()) {
    options.region = slide.region;
  } else if (fs::is_directory(options.region)) {
    options.region = slide::geojson_in(options.region, slide);
    if (options.region.empty()) refuse("{}: has no {}.geojson", settings_.search.region.string(), slide.name);
  }
  return options;
}

void SlideJob::search(const SearchOptions& options, SlideOutcome& outcome) const {
  const slide::Slide slide(outcome.slide);
  const fs::path& folder = outcome.folder;
  if (!folder.empty() && !options.region.empty()) refuse_same_file(options.region, folder / geojson_file);
  // Each key covers one more stage of the work: a tile's features, then its boxes, then the merged regions.
  const std::string features_key = sha256(settings_.model_key + slide.fingerprint());
  const std::string scan_key = sha256(features_key + json_line({question_->texts, question_->least_score}));
  const std::string key = sha256(scan_key + json_line(values_of(options)) + version() +
                                 (options.region.empty() ? "" : read_file(options.region)));
  if (!folder.empty() && holds_answer(folder, key)) {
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
  json["run"] = {{"pathvg", version()}, {"checkpoint", settings_.checkpoint.string()}, {"settings", values_of(options)}};
  read_answer(json, outcome);
  outcome.error = describe_unreadable(result.record.unreadable, folder);
  if (!folder.empty()) write_answer(slide, result, outcome, std::move(json));
}

void SlideJob::write_answer(const slide::Slide& slide, const SearchResult& result, const SlideOutcome& outcome, Json json) const {
  const fs::path& folder = outcome.folder;
  set_corrections_aside(folder);
  // Delete regions.json first and write it last, so that its presence means a finished search, with its own pictures.
  fs::remove(folder / regions_file);
  slide::write_geojson(folder / geojson_file, result.regions, slide.bounds().tl(), result.texts);
  write_tables(folder, {&outcome, 1}, result.texts);
  json["geojson_sha256"] = file_sha256(folder / geojson_file);
  settings_.write_pictures(folder, slide, result);
  write_json(folder / regions_file, json);
  if (result.record.unreadable.empty()) fs::remove(folder / journal_file);
}

}  // namespace pathvg::search
