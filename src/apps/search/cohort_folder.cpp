#include "apps/search/cohort_folder.h"

#include <nlohmann/json.hpp>

#include "apps/search/cohort_report.h"
#include "apps/search/tables.h"
#include "base/core/fail.h"
#include "data/regions/search_record.h"

namespace pathvg::search {
namespace {

constexpr int summary_format_version = 1;
constexpr const char* summary_file = "summary.json";

}  // namespace

CohortFolder::CohortFolder(fs::path folder, std::vector<fs::path> inputs)
    : folder_(std::move(folder)),
      lock_(folder_),
      output_(folder_, {"search on a cohort", R"(summary\.(json|csv)|regions\.csv|cohort\.html)", std::move(inputs),
                        starts_like(folder_ / summary_file, "\"slides\"") ? R"(summary\.json)" : ""}) {}

bool CohortFolder::lists(const fs::path& folder, const fs::path& slide_folder) {
  if (!starts_like(folder / summary_file, "\"slides\"")) return false;
  return std::ranges::any_of(read_json(folder / summary_file).value("slides", Json()), [&](const Json& slide) {
    return slide.is_object() && slide.value("folder", Json()) == slide_folder.filename().string();
  });
}

void CohortFolder::write(const std::vector<SlideOutcome>& outcomes, std::span<const std::string> texts) {
  Json summary = {{"version", summary_format_version}};
  for (const SlideOutcome& outcome : outcomes) {
    Json line = {{"slide", outcome.slide.string()},
                 {"folder", outcome.name},
                 {"status", outcome.status},
                 {"regions", outcome.regions.size()}};
    if (!outcome.error.empty()) line["error"] = outcome.error;
    for (const auto& [heading, value] : outcome.columns) line["columns"][heading] = value;
    summary["slides"].push_back(line);
  }
  write_json(output_.staging() / summary_file, summary);
  write_tables(output_.staging(), outcomes, texts);
  write_cohort_report(output_.staging() / "cohort.html", outcomes, texts);
  output_.commit(summary_file);
}

void CohortFolder::refresh() try {
  std::vector<SlideOutcome> outcomes;
  std::vector<regions::SearchRecord> records;
  for (const Json summary = read_json(folder_ / summary_file); const Json& line : summary.at("slides")) {
    const std::string name = line.at("folder");
    SlideOutcome& outcome = outcomes.emplace_back(SlideOutcome{.slide = line.at("slide").get<std::string>(),
                                                               .name = name,
                                                               .folder = folder_ / name,
                                                               .status = line.at("status"),
                                                               .error = line.value("error", "")});
    for (const Json columns = line.value("columns", Json::object()); const auto& [heading, value] : columns.items())
      outcome.columns.emplace_back(heading, value);
    if (outcome.status == "failed") continue;
    read_answer(read_json(outcome.folder / "regions.json"), outcome);
    records.push_back(regions::SearchRecord::read(outcome.folder / "regions.json"));
    records.back().refuse_other_search(records[0]);
    records.resize(1);
  }
  if (!records.empty()) write(outcomes, records[0].texts);
} catch (const Json::exception& error) {
  refuse("{}: is not the summary of a search: {}", (folder_ / summary_file).string(), error.what());
}

}  // namespace pathvg::search
