#pragma once

#include <map>
#include <string_view>

#include "apps/viewing/recording.h"

// The formats of logs. Each test looks at a file's start, and each reader refuses with the file's name.

namespace pathvg::viewing {

/// QuPath's recordings, and plain tables of timed views.
bool is_table_log(std::string_view start);
std::vector<Recording> read_table_log(const fs::path& path);

bool is_nuclei_log(std::string_view start);
std::vector<Recording> read_nuclei_log(const fs::path& path);

bool is_atlas_file(std::string_view start);
/// Returns no recording, with a warning, for the kinds of file that have a dwell grid but no path.
std::vector<Recording> read_atlas_file(const fs::path& path);
/// How the Patoloji Atlası extension names a slide that is not on the web.
std::string atlas_key_of(const std::string& uri);

/// A path from a log, which may have been written on Windows.
fs::path logged_path(std::string path);
/// The path that a URI ends in.
fs::path path_of_uri(const std::string& uri);

/// QuPath's recordings do not name their slides, but the project that they lie in does.
class QuPathProjects {
 public:
  /// Fills in the slide of a recording that lies in a project, and leaves any other alone.
  void identify_slide(Recording& recording, const fs::path& file);

 private:
  struct Entry {
    std::string id;
    SlideHint slide = {};
    std::string atlas_key = {};
    std::string transform =
        {};  // How QuPath's picture differs from the file's, such as "rotated"; empty if it does not.
  };

  const std::vector<Entry>& entries_of(const fs::path& folder);

  std::map<fs::path, std::vector<Entry>> projects_;
};

}  // namespace pathvg::viewing
