#include "pathvg/search/slide_job.h"

#include "pathvg/core/fail.h"
#include "pathvg/core/log.h"
#include "pathvg/core/strings.h"
#include "pathvg/core/version.h"
#include "pathvg/core/digest.h"
#include "pathvg/render/search_report.h"

namespace pathvg {
namespace {

constexpr const char* regions_file = "regions.json";
constexpr const char* geojson_file = "regions.geojson";
constexpr const char* error_file = "error.txt";

/// Null if the file is absent or damaged, and is to be made again.
Json earlier_value(const fs::path& folder, const char* key) try {
  const Json earlier = read_json(folder / regions_file);
  return earlier.is_object() ? earlier.value(key, Json()) : Json();
} catch (const InputError&) {
  return {};
}

bool holds_answer(const fs::path& folder, const std::string& key) {
  return fs::exists(folder / "report.html") && fs::exists(folder / geojson_file) &&
         earlier_value(folder, "key") == key && earlier_value(folder, "complete") == true;
}

/// Users save their corrections over the GeoJSON.
void set_corrections_aside(const fs::path& folder) {
  if (!fs::exists(folder / geojson_file)) return;
  const std::string digest = file_sha256(folder / geojson_file);
  if (earlier_value(folder, "geojson_sha256") == digest) return;
  const fs::path kept = folder / fmt::format("edited-{:.8}.geojson", digest);
  fs::rename(folder / geojson_file, kept);
  logger().warn("{} is not as the last search left it, and is kept as {}", geojson_file, kept.string());
}

}  // namespace

SlideJob::SlideJob(const SearchSettings& settings, const Question& question, std::string model_key)
    : settings_(&settings), question_(&question), model_key_(std::move(model_key)) {}

void SlideJob::run(const fs::path& slide, const fs::path& folder) const {
  FileLock lock(folder / ".lock");
  if (!lock.try_lock()) refuse("{}: another search is writing there", folder.string());
  AtomicFile::remove_leftovers(folder);
  fs::remove(folder / error_file);
  try {
    search(Slide(slide), folder);
  } catch (const InputError& error) {
    const std::string stale =
        fs::exists(folder / regions_file) ? "; the regions in " + folder.string() + " are an earlier search's" : "";
    write_file(folder / error_file, fmt::format("{}{}\n", error.what(), stale));
  }
}

void SlideJob::search(const Slide& slide, const fs::path& folder) const {
  SearchOptions options = settings_->search;
  const Json asked = OptionSet(options).values();
  const std::string features_key = sha256(model_key_ + slide.fingerprint());
  const std::string scan_key = sha256(features_key + json_line({question_->texts, question_->least_score}));
  const std::string key =
      sha256(scan_key + json_line(asked) + version() + (options.region.empty() ? "" : read_file(options.region)));
  if (holds_answer(folder, key)) return logger().info("{}: already has this answer", folder.string());

  std::optional<FeatureStore> store;
  if (!settings_->features.empty())
    store.emplace(settings_->features, features_key, static_cast<uintmax_t>(settings_->features_gb * 1e9), started_);
  Journal journal(folder / "progress.jsonl", scan_key, question_->texts.size());
  const SearchResult result = search_slide(slide, *question_, options, journal, store ? &*store : nullptr);
  Json json = search_to_json(slide, result);
  json.update({{"key", key}, {"run", {{"pathvg", version()}, {"checkpoint", settings_->resume}, {"settings", asked}}}});
  set_corrections_aside(folder);
  // It goes first and comes back last, so that it never stands beside another question's pictures.
  fs::remove(folder / regions_file);
  write_geojson(folder / geojson_file, result.regions, slide.bounds().tl());
  json["geojson_sha256"] = file_sha256(folder / geojson_file);
  write_search_pictures(folder, slide, result);
  write_json(folder / regions_file, json);
  if (result.record.unreadable.empty()) fs::remove(folder / "progress.jsonl");
}

Json read_slide_outcome(const fs::path& folder) {
  if (fs::exists(folder / error_file))
    return {{"status", "failed"}, {"regions", 0}, {"error", trim(read_file(folder / error_file))}};
  const Json found = read_json(folder / regions_file);
  Json outcome = {{"status", found.at("status")}, {"regions", found.at("regions").size()}};
  if (const Json& lost = found.at("unreadable_tiles"); !lost.empty()) {
    outcome["error"] = fmt::format("{}; {} tiles could not be read, and {} has the answer for the rest",
                                   lost[0].at("reason").get<std::string>(), lost.size(), folder.string());
  }
  return outcome;
}

}  // namespace pathvg
