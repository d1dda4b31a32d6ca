#pragma once

#include "pathvg/net/hub.h"

namespace pathvg {

/// Downloads what RefPath's repository holds: its splits into `folder`, and its images into refpath_image/ there,
/// whether they come in zip archives, in parquet shards or one by one. After an interruption it goes on.
void download_refpath(const fs::path& folder, HubSettings hub);

}  // namespace pathvg
