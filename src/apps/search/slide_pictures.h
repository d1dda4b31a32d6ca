#pragma once

#include <optional>

#include "apps/search/search.h"

// Pictures of a searched slide.

namespace pathvg::search {

/// The slide's scanned part, large enough for a talk.
image::Image slide_picture(const slide::Slide& slide, const slide::TissueMap& tissue);

/// The picture with the tissue's edge drawn on it.
image::Image outlined_tissue(const image::Image& picture, const slide::TissueMap& tissue);

/// A heat map of one text, or of all. Each box is an ellipse, and where they overlap, the highest confidence shows.
image::Image confidence_map(const image::Image& picture, const SearchResult& result, const slide::Window& bounds,
                            std::optional<size_t> text);

/// The picture with a line below it for each text's count, and a scale bar. `mpp` is the picture's.
image::Image with_legend(image::Image picture, std::span<const Tally> tallies, double mpp);

/// The picture with every region in its text's colour, and below it a legend with the counts and a scale bar.
image::Image overlay_picture(const image::Image& picture, const SearchResult& result, const slide::Window& bounds);

}  // namespace pathvg::search
