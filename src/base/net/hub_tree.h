#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/net/http.h"

namespace pathvg::net {

/// Lists the files under an address of the hub's tree API, from all its pages and subfolders. Returns nothing if the
/// server has no such API. Refuses a path that would lead out of a folder.
std::optional<std::vector<std::string>> list_tree(HttpRequest request);

}  // namespace pathvg::net
