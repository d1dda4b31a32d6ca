#pragma once

#include "pathvg/image/image.h"
#include "pathvg/render/html.h"

namespace pathvg {

inline constexpr const char* truth_colour = "#00e676";
inline constexpr const char* prediction_colour = "#ffb300";

/// The image, embedded at no more than `long_side` pixels, under `marks`. Their coordinates put the image at `extent`.
Html picture(const Image& image, int long_side, const Box& extent, const Html& marks);
Html box_mark(const Box& box, const char* colour, double width = 2);

/// One of a gallery's pictures. A long text is cut short.
Html card(const Html& picture, std::string_view text, std::string_view detail);
Html gallery(const Html& cards);

}  // namespace pathvg
