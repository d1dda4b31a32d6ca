#include "data/regions/region_folder.h"

#include <nlohmann/json.hpp>

#include <map>

#include "base/core/digest.h"
#include "base/core/fail.h"

namespace pathvg::regions {
namespace {

constexpr std::string_view set_aside_prefix = "edited-";

std::vector<fs::path> files_set_aside(const fs::path& folder) {
  std::vector<fs::path> files = files_in(folder, {".geojson"});
  std::erase_if(files, [](const fs::path& file) { return !file.filename().string().starts_with(set_aside_prefix); });
  return files;
}

}  // namespace

Corrections Corrections::of(const fs::path& geojson) {
  const std::string name = geojson.filename();
  const fs::path record = fs::path(geojson).replace_extension(".json");
  return {geojson, (name == geojson_name || name.starts_with(set_aside_prefix)) && fs::exists(record) ? record : ""};
}

bool Corrections::is_untouched() const {
  return !record.empty() && SearchRecord::read_head(record).geojson_sha256 == file_sha256(geojson);
}

std::vector<Corrections> RegionFolder::corrections() const {
  // A release that recorded no rounds left only the files' times to go by.
  std::multimap<std::pair<int, fs::file_time_type>, Corrections> by_age;
  for (const fs::path& file : files_set_aside(path)) {
    const Corrections one = Corrections::of(file);
    by_age.insert(
        {{one.record.empty() ? 0 : SearchRecord::read_head(one.record).round, fs::last_write_time(file)}, one});
  }
  std::vector<Corrections> files;
  for (const auto& [age, one] : by_age) files.push_back(one);
  files.push_back(Corrections::of(path / geojson_name));
  return files;
}

fs::path RegionFolder::set_geojson_aside() const {
  const std::string contents = read_file(path / geojson_name);
  const std::string stem = fmt::format("{}{:.8}", set_aside_prefix, sha256(contents));
  fs::path kept = path / (stem + ".geojson");
  for (int number = 2; !write_if_absent(kept, contents); ++number)
    kept = path / fmt::format("{}-{}.geojson", stem, number);
  if (!holds_search()) return kept;
  if (Json record = parse_json_or_null(read_file(path / record_name)); record.is_object()) {
    record["round"] = files_set_aside(path).size();
    std::ignore = write_if_absent(fs::path(kept).replace_extension(".json"), json_line(record));
  }
  return kept;
}

std::vector<SearchedSlide> read_cohort_summary(const fs::path& folder) try {
  std::vector<SearchedSlide> slides;
  for (const Json summary = read_json(folder / cohort_summary_name); const Json& line : summary.at("slides")) {
    slides.push_back(
        {line.at("slide").get<std::string>(), line.at("folder"), line.at("status"), line.value("error", "")});
    for (const Json columns = line.value("columns", Json::object()); const auto& [heading, value] : columns.items())
      slides.back().columns.emplace_back(heading, value);
  }
  return slides;
} catch (const Json::exception& error) {
  refuse("{}: is not the summary of a search: {}", (folder / cohort_summary_name).string(), error.what());
}

}  // namespace pathvg::regions
