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

  void declare(OptionSet& set);
};

void ReviewSettings::declare(OptionSet& set) {
  set.add("folder", &folder, "The output folder of pathvg viewing or pathvg search").positional();
  set.add("slide", &slide, moved_slides_help);
  set.add("port", &port, "The port to listen on, on this machine only; 0 takes a free one").range(0, 65'535);
}

/// Serves the page until the reviewer presses Finish, or the observer asks for a stop.
Json run_review(const Call& call) {
  const auto settings = settings_from<ReviewSettings>(call.flags);
  require(!settings.folder.empty(), "folder");
  std::ranges::for_each(settings.slide, require_readable);
  const std::vector<datasets::ProposalFolder> folders = datasets::read_proposal_folders(
      settings.folder, slide::list_slides({settings.slide.begin(), settings.slide.end()}));
  review::Session session(settings.folder, folders);
  {
    const review::Server server(session, settings.port);
    // A stop now waits for the request that is under way, and is the usual way to end.
    current_observer().on_unsaved_work();
    // The address holds the page's token, so it is never logged. Python's callback gets it as it gets a training's
    // rows.
    call.print("{}\n", server.address());
    call.is_program ? flush_standard_output() : current_observer().on_metrics({{"address", server.address()}});
    const auto [regions, accepted, rejected] = session.tally();
    log_info("{} of {} regions are left to review. Open that address in a browser; Finish or Ctrl-C ends this command",
             regions - accepted - rejected, regions);
    while (!server.is_finished() && current_observer().stop_signal() == 0)
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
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
  return {
      "review",  "Serve a page on which to accept, correct or reject regions", "found", "", declared<ReviewSettings>(),
      run_review};
}

}  // namespace pathvg::commands
