#pragma once

#include "pathvg/viewing/actions.h"

namespace pathvg::viewing {

inline constexpr const char* actions_file = "actions.json";
inline constexpr const char* actions_geojson_file = "actions.geojson";

/// The text of a region of which nothing is known but that it was looked at.
inline constexpr const char* attended_text = "Where a pathologist would look";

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

}  // namespace pathvg::viewing
