#include "apps/search/result_folder.h"

#include <nlohmann/json.hpp>

#include "apps/search/result_json.h"
#include "apps/search/reviewed.h"
#include "apps/search/tables.h"
#include "base/core/digest.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "data/labels/review.h"
#include "data/regions/search_record.h"

namespace pathvg::search {
namespace {

constexpr const char* regions_file = "regions.json";
constexpr const char* geojson_file = "regions.geojson";
constexpr const char* error_file = "error.txt";

/// An earlier regions.json. It has no keys if that file is absent or damaged.
Json earlier_record(const fs::path& folder) try {
  Json earlier = read_json(folder / regions_file);
  return earlier.is_object() ? earlier : Json::object();
} catch (const InputError&) {
  return Json::object();
}

std::string digest_of_review(const fs::path& folder) {
  return fs::exists(folder / datasets::review_file) ? file_sha256(folder / datasets::review_file) : "";
}

}  // namespace

ResultFolder::ResultFolder(fs::path folder, std::vector<fs::path> inputs, PictureWriter write_pictures)
    : folder_(std::move(folder)),
      lock_(folder_),
      inputs_(std::move(inputs)),
      write_pictures_(std::move(write_pictures)),
      output_(std::make_unique<OutputFolder>(folder_, claim())) {
  AtomicFile::remove_leftovers(folder_);
}

OutputFolder::Claim ResultFolder::claim() const {
  const bool has_record = starts_like(folder_ / regions_file, "\"mpp_source\"");
  const bool has_results = has_record || (fs::exists(folder_ / ".lock") && fs::exists(folder_ / error_file));
  const char* released_names =
      R"(regions\.json|report\.html|error\.txt|(tissue|heat|crops/region_([01]\d|2[0-4]))\.jpg)";
  // Beside a search's record, a changed regions.geojson holds the user's corrections, and is set aside.
  return {
      "search",
      fmt::format(
          R"(regions\.(json|csv{})|summary\.csv|report\.html|error\.txt|(tissue|overlay|heat|heat_\d+|crops/region_\d\d+)\.jpg)",
          has_record ? "" : "|geojson"),
      inputs_, has_results ? released_names : ""};
}

bool ResultFolder::holds_answer(const std::string& key) const {
  Json earlier = earlier_record(folder_);
  return std::ranges::all_of(output_->missing_files(), [](const std::string& name) { return name == error_file; }) &&
         earlier["key"] == key && earlier["complete"] == true;
}

bool ResultFolder::has_edited_geojson() const {
  return fs::exists(folder_ / geojson_file) && !output_->owns(geojson_file) &&
         earlier_record(folder_)["geojson_sha256"] != file_sha256(folder_ / geojson_file);
}

/// Users save their corrections over regions.geojson. So if it differs from what the last search wrote, it is kept
/// under another name. So is the record of that search, from which import learns which regions were deleted.
void ResultFolder::set_corrections_aside() const {
  if (has_edited_geojson()) {
    const std::string contents = read_file(folder_ / geojson_file);
    const std::string digest = sha256(contents);
    fs::path kept = folder_ / fmt::format("edited-{:.8}.geojson", digest);
    for (int number = 2; !write_if_absent(kept, contents); ++number)
      kept = folder_ / fmt::format("edited-{:.8}-{}.geojson", digest, number);
    if (fs::exists(folder_ / regions_file))
      std::ignore = write_if_absent(fs::path(kept).replace_extension(".json"), read_file(folder_ / regions_file));
    log_warning("{} is not as the last search left it, and is kept as {}", geojson_file, kept.string());
  }
  if (!output_->owns(geojson_file)) fs::remove(folder_ / geojson_file);
}

void ResultFolder::write(const slide::Slide& slide, SearchResult result, Json record, SlideOutcome& outcome) {
  record["name"] = outcome.name;
  const std::string review = digest_of_review(folder_);
  record["review_sha256"] = review;
  if (!review.empty()) record["model_counts"] = tallies_to_json(result.tallies);
  apply_review(folder_, slide, result);
  record["counts"] = tallies_to_json(result.tallies);
  if (!review.empty()) record["reviewed_regions"] = regions_to_json(result.regions, result.verdicts);
  read_answer(record, outcome);

  const fs::path staging = output_->staging();
  Json earlier = earlier_record(folder_);
  // Corrections to these very regions stay where they are, since the user may still be working on them.
  const bool keeps_geojson = earlier["regions"] == record["regions"] && has_edited_geojson();
  if (!keeps_geojson) regions::write_geojson(staging / geojson_file, result.regions, slide.bounds().tl(), result.texts);
  record["geojson_sha256"] = keeps_geojson ? earlier["geojson_sha256"] : Json(file_sha256(staging / geojson_file));
  write_tables(staging, {&outcome, 1}, result.texts);
  write_pictures_(staging, slide, result);
  write_json(staging / regions_file, record);
  if (!keeps_geojson) set_corrections_aside();
  // The presence of regions.json means a finished search, with its own pictures.
  output_->commit(regions_file);
}

void ResultFolder::follow_review(const slide::Slide& slide, SlideOutcome& outcome) try {
  Json record = read_json(folder_ / regions_file);
  if (record.value("review_sha256", "") == digest_of_review(folder_)) {
    if (output_->owns(error_file) && record.at("complete") == true) fs::remove(folder_ / error_file);
    return read_answer(record, outcome);
  }
  SearchResult result = search_from_json(slide, record);
  result.heat_maps = folder_;
  record["version"] = regions::regions_format_version;
  for (const char* key : {"model_counts", "reviewed_regions"}) record.erase(key);
  write(slide, std::move(result), std::move(record), outcome);
} catch (const Json::exception& error) {
  refuse("{}: is not the regions.json of a search: {}", (folder_ / regions_file).string(), error.what());
}

void ResultFolder::write_error(const std::string& message) {
  output_.reset();
  inputs_.clear();
  output_ = std::make_unique<OutputFolder>(folder_, claim());
  write_file(output_->staging() / error_file, message + "\n");
  output_->add_staged();
}

}  // namespace pathvg::search
