#pragma once

#include "pathvg/image/image.h"
#include "pathvg/render/html.h"

namespace pathvg::render {

inline constexpr const char* truth_colour = "#00e676";
inline constexpr const char* prediction_colour = "#ffb300";

/// Embeds the image at no more than `long_side` pixels, and draws `marks` over it. `extent` is the area that the image
/// covers in the marks' coordinates.
Html picture(const image::Image& image, int long_side, const Box& extent, const Html& marks);
Html box_mark(const Box& box, const char* colour, double width = 2);

/// A picture with a caption, for a gallery. A long text is cut short.
Html card(const Html& picture, std::string_view text, std::string_view detail);
Html gallery(const Html& cards);

}  // namespace pathvg::render
