#include "apps/search/cohort_folder.h"

#include <nlohmann/json.hpp>

#include <set>

#include "apps/search/cohort_report.h"
#include "apps/search/question.h"
#include "apps/search/result_folder.h"
#include "apps/search/reviewed.h"
#include "apps/search/tables.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "data/regions/record_file.h"
#include "data/regions/search_record.h"

namespace pathvg::search {
namespace {

constexpr int summary_format_version = 1;

}  // namespace

bool is_in_cohort(const fs::path& folder) {
  return OutputFolder::writers_in(folder.parent_path()).contains(regions::cohort_summary_name) &&
         std::ranges::count(regions::read_cohort_summary(folder.parent_path()), folder.filename().string(),
                            &regions::SearchedSlide::name) > 0;
}

CohortFolder::CohortFolder(fs::path folder, std::vector<fs::path> inputs)
    : folder_(std::move(folder)),
      lock_(folder_),
      output_(folder_, {"search on a cohort", R"(summary\.(json|csv)|(regions|patients)\.csv|cohort\.html)",
                        std::move(inputs)}) {}

void CohortFolder::write(const std::vector<SlideOutcome>& outcomes, std::span<const std::string> asked) {
  // A review by clicks may have put other classes in the place of those that were asked for.
  std::vector<std::string> texts;
  for (const SlideOutcome& outcome : outcomes)
    std::ranges::transform(outcome.tallies, std::back_inserter(texts), &Tally::text);
  texts = distinct_texts(texts.empty() ? asked : texts);
  Json summary = {{"version", summary_format_version}};
  for (const SlideOutcome& outcome : outcomes) {
    Json line = {{"slide", outcome.slide.string()},
                 {"folder", outcome.name},
                 {"status", outcome.status},
                 {"regions", outcome.region_count}};
    if (!outcome.error.empty()) line["error"] = outcome.error;
    for (const auto& [heading, value] : outcome.columns) line["columns"][heading] = value;
    summary["slides"].push_back(line);
  }
  write_json(output_.staging() / regions::cohort_summary_name, summary);
  write_tables(output_.staging(), outcomes, texts);
  if (const std::optional<Table> patients = patient_table(outcomes, texts))
    write_file(output_.staging() / "patients.csv", patients->to_csv());
  write_cohort_report(output_.staging() / "cohort.html", outcomes, texts);
  output_.commit(regions::cohort_summary_name);
}

void CohortFolder::refresh() {
  std::vector<SlideOutcome> outcomes;
  std::optional<regions::SearchRecord> first;
  for (const regions::SearchedSlide& slide : regions::read_cohort_summary(folder_)) {
    SlideOutcome& outcome = outcomes.emplace_back(SlideOutcome{slide, folder_ / slide.name});
    if (outcome.status == "failed") continue;
    const regions::SearchRecord record = regions::SearchRecord::read_head(outcome.folder / regions::record_name);
    record.refuse_other_search(first ? *first : first.emplace(record));
    outcome.take_answer(regions::read_record(outcome.folder / regions::record_name));
  }
  if (first) write(outcomes, first->texts);
}

void follow_reviews(const std::vector<datasets::ProposalFolder>& folders) {
  std::set<fs::path> cohorts;
  for (const datasets::ProposalFolder& one : folders) {
    if (one.is_viewing || digest_of_review(one.folder).empty()) continue;
    if (!OutputFolder::writers_in(one.folder).contains(regions::record_name)) {
      log_warning(
          "{}: has no list of the files that the search wrote, so none is replaced, and its counts stay the model's; "
          "search into a new folder, and copy {} there first",
          one.folder.string(), regions::review_name);
      continue;
    }
    const fs::path folder = fs::canonical(one.folder);
    const bool has_cohort = is_in_cohort(folder);
    SlideOutcome outcome{
        {one.slide, has_cohort ? folder.filename().string() : storable_name(slide::stem_of(one.slide)), ""}, folder};
    const std::string failure = failure_of_item(
        one.folder, [&] { ResultFolder(one.folder, {one.slide}).follow_review(slide::Slide(one.slide), outcome); });
    if (!failure.empty())
      refuse(
          "the decisions are saved, but the counts do not follow them yet: {}; then run pathvg review or the search "
          "again",
          failure);
    if (has_cohort) cohorts.insert(folder.parent_path());
  }
  for (const fs::path& cohort : cohorts) CohortFolder(cohort, {}).refresh();
}

}  // namespace pathvg::search
