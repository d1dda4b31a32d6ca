#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "data/regions/viewing_record.h"
#include "data/slide/cohort.h"
#include "data/slide/slide.h"

namespace pathvg::datasets {

/// What search or viewing wrote for one slide.
struct ProposalFolder {
  fs::path folder;
  fs::path slide;
  Size size;
  Box bounds;
  double mpp = 0;  ///< 0 where unknown.
  bool is_viewing = false;
  /// The regions that await a person's verdict: hits with the best first, or actions in order of time.
  std::vector<Region> proposals = {};
  std::map<std::string, regions::Action> actions = {};  ///< How each action was looked at, by its id.
  std::map<std::string, Box> first_peeks = {};          ///< By the id of the inspect around each.
  std::string impression = {};                          ///< A draft about the whole slide.
  std::string drafted_by = {};                          ///< The model that wrote the drafts; empty if there are none.
  std::string slide_digest = {};                        ///< The slide's sampled_digest; empty where unknown.

  /// All zero for a hit, and for an action that the folder no longer has.
  [[nodiscard]] regions::Action action_of(const Region& proposal) const;
  /// Where the proposal was seen at high power, or else its own box.
  [[nodiscard]] Box high_power_view_of(const Region& proposal) const;
  /// Refuses another slide than the one on which the regions lie.
  void check(const slide::Slide& opened) const;
};

/// The folder itself if search or viewing wrote it for one slide, and otherwise those of its subfolders that they did.
std::vector<fs::path> list_proposal_folders(const fs::path& folder);

/// Reads those folders, and finds each one's slide: among `slides` if there are any, or else where its record says.
/// One whose slide is not found is left out. Refuses if none is left. Only `with_objects` does a search of
/// objects, which may have millions, give them as proposals.
std::vector<ProposalFolder> read_proposal_folders(const fs::path& folder, const std::vector<slide::ListedSlide>& slides,
                                                  bool with_objects = true);

}  // namespace pathvg::datasets
