#pragma once

#include <span>

#include "pathvg/viewing/record.h"

namespace pathvg::render {

/// The path over the slide, the dwell map, and the actions with their pictures and drafts.
void write_viewing_page(const fs::path& path, const viewing::ViewedSlide& viewed, const viewing::ViewingRecord& record,
                        const viewing::ActionRules& rules);

/// A slide's line in the list of viewings.
struct ViewingLink {
  ViewingLink(std::string folder_name, const viewing::ViewingRecord& record);

  std::string folder;
  size_t inspects = 0;
  size_t peeks = 0;
  double seconds = 0;
};

void write_viewing_index(const fs::path& path, std::span<const ViewingLink> links);

}  // namespace pathvg::render
