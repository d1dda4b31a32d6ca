#include "apps/search/result_folder.h"

#include <nlohmann/json.hpp>

#include "apps/search/result_json.h"
#include "apps/search/reviewed.h"
#include "apps/search/search_report.h"
#include "apps/search/tables.h"
#include "base/core/digest.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "data/labels/review.h"
#include "data/objects/object_file.h"
#include "data/regions/record_file.h"
#include "data/regions/search_record.h"

namespace pathvg::search {
namespace {

using regions::geojson_name;
using regions::record_name;

constexpr const char* error_file = "error.txt";

/// An earlier regions.json. It has no keys if that file is absent or damaged.
Json earlier_record(const fs::path& folder) try {
  Json earlier = regions::read_record(folder / record_name);
  return earlier.is_object() ? earlier : Json::object();
} catch (const InputError&) {
  return Json::object();
}

std::vector<std::string> ids_in(const Json& record) {
  std::vector<std::string> ids;
  for (const Region& region : record.contains("regions") ? regions::regions_from_json(record) : std::vector<Region>())
    ids.push_back(region.id);
  return ids;
}

}  // namespace

ResultFolder::ResultFolder(fs::path folder, std::vector<fs::path> inputs)
    : folder_(std::move(folder)),
      lock_(folder_),
      inputs_(std::move(inputs)),

      output_(std::make_unique<OutputFolder>(folder_, claim())) {
  AtomicFile::remove_leftovers(folder_);
}

OutputFolder::Claim ResultFolder::claim() const {
  const bool has_record = OutputFolder::writers_in(folder_).contains(record_name);
  // Beside a search's record, a changed regions.geojson holds the user's corrections, and is set aside.
  return {
      "search",
      fmt::format(
          R"(regions\.(json|csv|parquet{})|objects_\d+\.bin|summary\.csv|report\.html|error\.txt|(tissue|overlay|heat|heat_\d+|crops/region_\d\d+)\.jpg)",
          has_record ? "" : "|geojson"),
      inputs_};
}

bool ResultFolder::holds_answer(const std::string& key) const {
  Json earlier = earlier_record(folder_);
  return std::ranges::all_of(output_->missing_files(), [](const std::string& name) { return name == error_file; }) &&
         earlier["key"] == key && earlier["complete"] == true;
}

bool ResultFolder::has_edited_geojson() const {
  return fs::exists(folder_ / geojson_name) && !output_->owns(geojson_name) &&
         earlier_record(folder_)["geojson_sha256"] != file_sha256(folder_ / geojson_name);
}

/// Users save their corrections over regions.geojson. So if it differs from what the last search wrote, it is kept
/// under another name.
void ResultFolder::set_corrections_aside() const {
  if (has_edited_geojson())
    log_warning("{} is not as the last search left it, and is kept as {}", geojson_name,
                regions::RegionFolder{folder_}.set_geojson_aside().string());
  if (!output_->owns(geojson_name)) fs::remove(folder_ / geojson_name);
}

void ResultFolder::write(const slide::Slide& slide, SearchResult result, Json record, SlideOutcome& outcome) {
  record["name"] = outcome.name;
  const std::string review = digest_of_review(folder_);
  record["review_sha256"] = review;
  if (!review.empty()) record["model_counts"] = tallies_to_json(result.tallies);
  apply_review(folder_, slide, result);
  record["counts"] = tallies_to_json(result.tallies);
  if (!review.empty()) record["reviewed_regions"] = regions::regions_to_json(result.regions, result.scale.mpp);
  outcome.take_answer(record);

  const fs::path staging = output_->staging();
  Json earlier = earlier_record(folder_);
  // Corrections to these very regions stay where they are, since the user may still be working on them.
  const bool keeps_geojson = has_edited_geojson() && ids_in(earlier) == ids_in(record);
  if (!keeps_geojson) regions::write_geojson(staging / geojson_name, result.regions, slide.bounds().tl(), result.texts);
  record["geojson_sha256"] = keeps_geojson ? earlier["geojson_sha256"] : Json(file_sha256(staging / geojson_name));
  write_tables(staging, {&outcome, 1}, result.texts);
  write_search_pictures(staging, slide, result);
  write_json(staging / record_name, record);
  if (!keeps_geojson) set_corrections_aside();
  // The presence of regions.json means a finished search, with its own pictures.
  output_->commit(record_name);
}

void ResultFolder::write(const slide::Slide& slide, ObjectResult result, SlideOutcome& outcome,
                         const ObjectVisitor& visit) {
  result.record["review_sha256"] = digest_of_review(folder_);
  Json earlier = earlier_record(folder_);
  const bool keeps_geojson = has_edited_geojson() && earlier["key"] == result.record["key"];
  std::move(result).publish(slide, folder_, staging(), keeps_geojson ? earlier.value("geojson_sha256", "") : "",
                            outcome, visit);
  if (!keeps_geojson) set_corrections_aside();
  output_->commit(record_name);
}

void ResultFolder::follow_review(const slide::Slide& slide, SlideOutcome& outcome) try {
  Json record = regions::read_record(folder_ / record_name);
  if (record.value("review_sha256", "") == digest_of_review(folder_)) {
    if (output_->owns(error_file) && record.at("complete") == true) fs::remove(folder_ / error_file);
    return outcome.take_answer(record);
  }
  if (record.value("scores", "") == "objects") {
    for (size_t model = 0; fs::exists(objects::findings_file(folder_, model)); ++model)
      fs::copy_file(objects::findings_file(folder_, model), objects::findings_file(staging(), model));
    return write(slide, ObjectResult::read(slide, folder_, std::move(record)), outcome, {});
  }
  SearchResult result = search_from_json(slide, record);
  result.heat_maps = folder_;
  record["version"] = regions::regions_format_version;
  for (const char* key : {"model_counts", "reviewed_regions"}) record.erase(key);
  write(slide, std::move(result), std::move(record), outcome);
} catch (const Json::exception& error) {
  refuse("{}: is not the regions.json of a search: {}", (folder_ / record_name).string(), error.what());
}

void ResultFolder::write_error(const std::string& message) {
  output_.reset();
  inputs_.clear();
  output_ = std::make_unique<OutputFolder>(folder_, claim());
  write_file(output_->staging() / error_file, message + "\n");
  output_->add_staged();
}

SlideOutcome search_into(const slide::ListedSlide& slide, const fs::path& folder, const fs::path& region,
                         const std::function<void(ResultFolder*, SlideOutcome&)>& search) {
  SlideOutcome outcome{{slide.path, slide.name, "", "", slide.columns}, folder};
  std::optional<ResultFolder> results;
  if (!folder.empty()) results.emplace(folder, std::vector{slide.path, region, slide.region});
  std::string failure = failure_of_item(slide.path, [&] { search(results ? &*results : nullptr, outcome); });
  if (failure.empty()) return outcome;
  if (results && regions::RegionFolder{folder}.holds_search())
    failure += "; the regions in " + folder.string() + " are an earlier search's";
  if (results) results->write_error(failure);
  refuse("{}", failure);
}

}  // namespace pathvg::search
