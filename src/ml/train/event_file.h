#pragma once

#include <fstream>
#include <span>

#include "base/core/json.h"

namespace pathvg::train {

/// A run's metrics in TensorBoard's format. The file is only ever added to, so a TensorBoard that is open follows it
/// across restarts of the run.
class EventFile {
 public:
  /// Makes the file show exactly `rows`, the rows of metrics.jsonl that the run goes on from. Refuses a file that holds
  /// something other than events.
  EventFile(fs::path path, std::span<const Json> rows);

  /// Adds each number of the row as a curve's point: train/NAME for its own keys, and val/NAME for those under "val".
  void add(const Json& row);

 private:
  void append(const std::string& event);

  fs::path path_;
  std::ofstream file_;
};

}  // namespace pathvg::train
