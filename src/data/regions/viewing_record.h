#pragma once

#include <optional>

#include "base/core/json.h"
#include "base/geometry/region.h"

namespace pathvg::regions {

inline constexpr const char* actions_file = "actions.json";
inline constexpr const char* actions_geojson_file = "actions.geojson";

/// The text of a region of which nothing is known but that it was looked at.
inline constexpr const char* attended_text = "Where a pathologist would look";

struct SlideFacts {
  fs::path path = {};  ///< Empty if the slide is not at hand.
  Size size = {};
  Box bounds = {};  ///< Its scanned part.
  double objective = 0;
  double mpp = 0;           ///< If the slide does not say, what is usual for its objective.
  std::string digest = {};  ///< Its sampled_digest; empty where unknown.
};

/// An inspect or a peek. Its box is in whole level-0 pixels, within the slide's bounds. Its text, which says what it
/// shows, and its reason are a vision-language model's drafts, and may be empty.
struct Action : Region {
  std::string reason = {};  ///< Why it may have been looked at.
  double magnification = 0;
  int64_t start = 0;  ///< In milliseconds since its viewing's first view.
  int64_t milliseconds = 0;
  int viewing = 1;                    ///< Its viewing's number among those of the slide.
  std::optional<size_t> inside = {};  ///< For a peek, the index of the smallest inspect around its centre.
};

/// The class in QuPath of an inspect or a peek.
inline const char* class_of(Origin origin) { return origin == Origin::peek ? "Peek" : "Inspect"; }

/// The contents of actions.json.
struct ViewingRecord {
  SlideFacts slide;
  std::vector<Action> actions = {};
  std::string impression = {};  ///< A draft about the whole slide.
  std::string drafted_by = {};  ///< The model that wrote the drafts; empty if there are none.

  static ViewingRecord read(const fs::path& path);
  /// The slide's path is stored relative to `folder`, the one in which the file will lie. So both can move together,
  /// and the name of a home folder stays out.
  void write(const fs::path& path, const fs::path& folder) const;
  void write_geojson(const fs::path& path) const;
};

Json action_to_json(const Action& action, const std::string& drafted_by);

}  // namespace pathvg::regions
