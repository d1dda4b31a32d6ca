#include "pathvg/api/review.h"

#include <thread>

#include "pathvg/api/settings.h"
#include "pathvg/core/log.h"
#include "pathvg/review/server.h"

namespace pathvg::api {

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
  review::Session session(settings.folder,
                          datasets::read_proposal_folders(
                              settings.folder, slide::list_slides({settings.slide.begin(), settings.slide.end()})));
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
  std::vector<ReviewResult> results;
  for (const auto& [folder, tally] : session.tallies())
    results.push_back(
        {.folder = folder, .regions = tally.regions, .accepted = tally.accepted, .rejected = tally.rejected});
  return results;
}

}  // namespace pathvg::api
