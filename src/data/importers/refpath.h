#pragma once

#include "base/net/hub.h"

namespace pathvg::datasets {

/// Downloads what RefPath's repository holds: its splits into `folder`, and its images into refpath_image/ there,
/// whether they come in zip archives, in parquet shards or one by one. An interrupted download is continued.
void download_refpath(const fs::path& folder, net::HubSettings hub);

}  // namespace pathvg::datasets
