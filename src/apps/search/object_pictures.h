#pragma once

#include "apps/search/object_files.h"

namespace pathvg::search {

/// Writes report.html, overlay.jpg, tissue.jpg and each text's density map. Their size does not grow with the objects.
void write_object_pictures(const fs::path& folder, const slide::Slide& slide, const ListedObjects& listed,
                           std::span<const std::string> cautions);

}  // namespace pathvg::search
