#pragma once

#include <string>
#include <vector>

#include "pathvg/datasets/options.h"
#include "pathvg/datasets/split.h"

// Finding splits by name.

namespace pathvg {

/// Whether TransCP, which PathVG grew from, knows the set. Those have no knowledge.
bool is_transcp_set(const std::string& dataset);

bool has_split(const DataOptions& data, const std::string& name);

/// `name` may also be a file's path. Files that answer to one name must hold the same rows.
/// Without a file of its own, val is testA followed by testB.
Split open_split(const DataOptions& data, const std::string& name, BadRows bad_rows = BadRows::refuse);

/// Those that test_split lists; if it is empty, those of the usual ones that exist.
std::vector<std::string> test_split_names(const DataOptions& data);

}  // namespace pathvg
