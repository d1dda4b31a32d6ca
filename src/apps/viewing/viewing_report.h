#pragma once

#include <span>

#include "apps/viewing/actions.h"
#include "data/regions/viewing_record.h"

namespace pathvg::viewing {

/// The path over the slide, the dwell map, and the actions with their pictures and drafts.
void write_viewing_page(const fs::path& path, const ViewedSlide& viewed, const ViewingRecord& record,
                        const ActionRules& rules);

/// A slide's line in the list of viewings.
struct ViewingLink {
  ViewingLink(std::string folder_name, const ViewingRecord& record);

  std::string folder;
  size_t inspects = 0;
  size_t peeks = 0;
  double seconds = 0;
};

void write_viewing_index(const fs::path& path, std::span<const ViewingLink> links);

}  // namespace pathvg::viewing
