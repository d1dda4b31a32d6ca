#include "commands/review.h"

#include <set>
#include <thread>

#include "apps/review/server.h"
#include "apps/search/cohort_folder.h"
#include "apps/search/result_folder.h"
#include "apps/search/search_report.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "commands/settings.h"

namespace pathvg::commands {

namespace {

/// Makes the tables, pages and GeoJSON of the searched slides, and of their cohort, follow the decisions.
void update_search_results(const std::vector<datasets::ProposalFolder>& folders) {
  std::set<fs::path> cohorts;
  for (const datasets::ProposalFolder& one : folders) {
    if (one.is_viewing || !fs::exists(one.folder / datasets::review_file)) continue;
    const fs::path folder = fs::canonical(one.folder);
    const bool is_in_cohort = search::CohortFolder::lists(folder.parent_path(), folder);
    search::SlideOutcome outcome{
        .slide = one.slide,
        .name = is_in_cohort ? folder.filename().string() : storable_name(slide::stem_of(one.slide)),
        .folder = folder,
        .status = {}};
    const std::string failure = failure_of_item(one.folder, [&] {
      search::ResultFolder(one.folder, {one.slide}, search::write_search_pictures)
          .follow_review(slide::Slide(one.slide), outcome);
    });
    if (!failure.empty())
      refuse(
          "the decisions are saved, but the counts do not follow them yet: {}; then run pathvg review or the search "
          "again",
          failure);
    if (is_in_cohort) cohorts.insert(folder.parent_path());
  }
  for (const fs::path& cohort : cohorts) search::CohortFolder(cohort, {}).refresh();
}

}  // namespace

void ReviewSettings::declare(OptionSet& set) {
  set.add("folder", &folder, "The output folder of pathvg viewing or pathvg search").positional();
  set.add("slide", &slide, moved_slides_help);
  set.add("port", &port, "The port to listen on, on this machine only; 0 takes a free one").range(0, 65'535);
}

std::vector<ReviewResult> serve_review(const ReviewSettings& settings, Observer& observer,
                                       const std::function<void(const std::string& address)>& on_ready) {
  const ObserverScope observing(observer);
  require(!settings.folder.empty(), "folder");
  std::ranges::for_each(settings.slide, require_readable);
  const std::vector<datasets::ProposalFolder> folders = datasets::read_proposal_folders(
      settings.folder, slide::list_slides({settings.slide.begin(), settings.slide.end()}));
  review::Session session(settings.folder, folders);
  {
    const review::Server server(session, settings.port);
    // A stop now waits for the request that is under way, and is the usual way to end.
    observer.on_unsaved_work();
    on_ready(server.address());
    const auto [regions, accepted, rejected] = session.tally();
    log_info("{} of {} regions are left to review. Open that address in a browser; Finish or Ctrl-C ends this command",
             regions - accepted - rejected, regions);
    while (!server.is_finished() && observer.stop_signal() == 0)
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  update_search_results(folders);
  std::vector<ReviewResult> results;
  for (const auto& [folder, tally] : session.tallies())
    results.push_back(
        {.folder = folder, .regions = tally.regions, .accepted = tally.accepted, .rejected = tally.rejected});
  return results;
}

}  // namespace pathvg::commands
