#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "base/core/files.h"
#include "pathvg/core/box.h"

namespace pathvg::viewing {

/// One row of a log: what the viewer showed from this moment on.
struct LoggedView {
  int64_t time = 0;  ///< In milliseconds, from any origin. Whole numbers make "over one second" exact in every format.
  Box box;           ///< Not clipped to the slide. For a rotated view, it is the box around that.
  double zoom = 1;   ///< In its recording's unit.

  bool operator==(const LoggedView&) const = default;
};

enum class ZoomUnit : uint8_t { downsample, magnification, unknown };

/// What a log says about its slide. Any part may be empty.
struct SlideHint {
  std::string key = {};  ///< The same for all of one viewer's recordings of a slide.
  fs::path file = {};    ///< On the machine that made the log.
  Size size = {};
  bool size_is_rough = false;
  double objective = 0;
};

/// One viewing of one slide, from its opening to its closing, as it was logged.
struct Recording {
  fs::path log;
  SlideHint slide = {};
  std::vector<LoggedView> views = {};  ///< Their times never fall.
  ZoomUnit zoom_unit = ZoomUnit::downsample;
  bool starts_at_bounds = false;  ///< Whether its coordinates start at the scanned area's corner, as QuPath's do.
  /// The longest that one row can last. A sampler writes nothing while the user is away, so its gaps are no views.
  int64_t longest_row = std::numeric_limits<int64_t>::max();
  std::string session = {};  ///< Set by a viewer that writes one recording several times, as it grows.

  /// Refuses a view that no viewer can have shown, or one that comes before the last.
  void add(double milliseconds, const Box& box, double zoom);
  /// Notes when the log turned to another slide. If that was soon after the last row, that view lasted until then.
  void leave_at(double milliseconds);
};

struct Logs {
  std::vector<Recording> recordings = {};
  std::vector<std::string> failures = {};  ///< A message for each log that could not be read.
};

/// Reads logs of any known format. A source is a log, a zip archive of logs, a QuPath project, or a folder, which is
/// searched with its subfolders. In the last three, files that are no logs are passed over, with a warning.
Logs read_logs(const std::vector<fs::path>& sources);

}  // namespace pathvg::viewing
