#include <thread>

#include "apps/review/server.h"
#include "apps/search/cohort_folder.h"
#include "base/output/table.h"
#include "commands/settings.h"

namespace pathvg::commands {
namespace {

struct ReviewSettings {
  fs::path folder;
  std::vector<std::string> slide;
  int port = 0;
  bool one_at_a_time = false;

  void declare(OptionSet& set);
};

void ReviewSettings::declare(OptionSet& set) {
  set.add("folder", &folder, "The output folder of pathvg viewing or pathvg search").positional();
  set.add("slide", &slide, moved_slides_help);
  set.add("one_at_a_time", &one_at_a_time,
          "Show a search's objects one at a time, as boxes and tissue are, in place of whole fields");
  set.add("port", &port, "The port to listen on, on this machine only; 0 takes a free one").range(0, 65'535);
}

/// Serves the page until the reviewer presses Finish, or the observer asks for a stop.
void serve(const Call& call, const review::Server& server, const std::string& what_is_left) {
  // A stop now waits for the request that is under way, and is the usual way to end.
  current_observer().on_unsaved_work();
  // The address holds the page's token, so it is never logged. Python's callback gets it as it gets a training's rows.
  call.print("{}\n", server.address());
  call.is_program ? flush_standard_output() : current_observer().on_metrics({{"address", server.address()}});
  log_info("{}Open that address in a browser; Finish or Ctrl-C ends this command", what_is_left);
  while (!server.is_finished() && current_observer().stop_signal() == 0)
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
}

Json review_fields(const Call& call, const ReviewSettings& settings, const std::vector<slide::ListedSlide>& listed) {
  // All slides of a cohort are reviewed together, or its table would mix the counts of several namers.
  const fs::path own = fs::canonical(settings.folder);
  const fs::path whole = search::is_in_cohort(own) ? own.parent_path() : settings.folder;
  std::vector<datasets::ProposalFolder> folders = datasets::read_proposal_folders(whole, listed, false);
  std::ranges::stable_partition(folders, [&](const auto& one) { return fs::equivalent(one.folder, own); });
  Json slides = Json::array();
  Cells cells{{"folder", "clicks"}};
  {
    review::FieldSession session(whole, folders);
    serve(call, {session, settings.port}, "");
    for (const auto& [folder, clicks] : session.tallies()) {
      slides.push_back({{"folder", folder}, {"clicks", clicks}});
      cells.push_back({folder, std::to_string(clicks)});
    }
  }
  search::follow_reviews(folders);
  return call.show(false, slides, text_table(cells));
}

Json run_review(const Call& call) {
  const auto settings = settings_from<ReviewSettings>(call.flags);
  require(!settings.folder.empty(), "folder");
  std::ranges::for_each(settings.slide, require_readable);
  const std::vector<slide::ListedSlide> listed = slide::list_slides({settings.slide.begin(), settings.slide.end()});
  if (!settings.one_at_a_time && review::has_clickable_objects(settings.folder))
    return review_fields(call, settings, listed);
  const std::vector<datasets::ProposalFolder> folders = datasets::read_proposal_folders(settings.folder, listed);
  review::Session session(settings.folder, folders);
  const review::Tally start = session.tally();
  serve(call, {session, settings.port},
        fmt::format("{} of {} regions are left to review. ", start.regions - start.accepted - start.rejected,
                    start.regions));
  search::follow_reviews(folders);
  Json slides = Json::array();
  Cells cells{{"folder", "regions", "accepted", "rejected"}};
  for (const auto& [folder, tally] : session.tallies()) {
    const auto [regions, accepted, rejected] = tally;
    slides.push_back({{"folder", folder}, {"regions", regions}, {"accepted", accepted}, {"rejected", rejected}});
    cells.push_back({folder, std::to_string(regions), std::to_string(accepted), std::to_string(rejected)});
  }
  return call.show(false, slides, text_table(cells));
}

}  // namespace

Command review_command() {
  return {"review",
          "Serve a page on which to correct regions, and teach classes by clicks",
          "found",
          "",
          declared<ReviewSettings>(),
          run_review};
}

}  // namespace pathvg::commands
