#pragma once

#include <functional>

#include "base/core/json.h"

namespace pathvg::regions {

// A search of objects may list a million regions. Its regions.json has all other keys on the first line, and then a
// line for each region, so that neither writing nor reading needs them all as JSON at once.

class RecordWriter {
 public:
  RecordWriter(const fs::path& path, const Json& head);
  void add(const Json& region);
  void commit();

 private:
  AtomicFile file_;
  bool is_empty_ = true;
};

/// Reads any regions.json. Of one that a RecordWriter wrote, it leaves the list of regions empty, and gives each to
/// `visit` if there is one.
Json read_record(const fs::path& path, const std::function<void(const Json&)>& visit = {});

}  // namespace pathvg::regions
