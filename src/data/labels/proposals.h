#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/slide/cohort.h"
#include "data/slide/slide.h"

namespace pathvg::datasets {

/// A region that awaits a person's verdict: a search's hit, or an action of a viewing.
struct Proposal {
  std::string kind;  ///< "hit", "inspect" or "peek".
  Box box;
  std::string text = {};    ///< A hit's text, or the draft of what an action shows.
  std::string reason = {};  ///< The draft of why an action was taken.
  double score = 0;         ///< Only for a hit. The other members are only for an action.
  double magnification = 0;
  double seconds = 0;
  int viewing = 0;
  std::optional<Box> peek = {};  ///< The first peek inside an inspect.
  bool is_inside_another = false;

  [[nodiscard]] bool is_hit() const { return kind == "hit"; }
};

/// What search or viewing wrote for one slide.
struct ProposalFolder {
  fs::path folder;
  fs::path slide;
  Size size;
  Box bounds;
  double mpp = 0;  ///< 0 where unknown.
  bool is_viewing = false;
  std::vector<Proposal> proposals = {};  ///< Hits with the best first, and actions in order of time.
  std::string impression = {};           ///< A draft about the whole slide.
  std::string drafted_by = {};           ///< The model that wrote the drafts; empty if there are none.
  std::string slide_digest = {};         ///< The slide's sampled_digest; empty where unknown.

  /// Refuses another slide than the one on which the regions lie.
  void check(const slide::Slide& opened) const;
};

/// The folder itself if search or viewing wrote it for one slide, and otherwise those of its subfolders that they did.
std::vector<fs::path> list_proposal_folders(const fs::path& folder);

/// Reads those folders, and finds each one's slide: among `slides` if there are any, or else where its record says.
/// One whose slide is not found is left out. Refuses if none is left.
std::vector<ProposalFolder> read_proposal_folders(const fs::path& folder,
                                                  const std::vector<slide::ListedSlide>& slides);

}  // namespace pathvg::datasets
