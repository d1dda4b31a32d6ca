#pragma once

#include <array>

#include "base/geometry/region.h"
#include "base/image/image.h"
#include "base/output/html.h"

namespace pathvg {

inline constexpr const char* truth_colour = "#00e676";
inline constexpr const char* prediction_colour = "#ffb300";

/// The red, green and blue of a search's text number `index`, in QuPath and in pictures. All stand out from H&E.
std::array<int, 3> text_colour(size_t index);

/// The colour of a search's text number `index`, as CSS spells it.
std::string css_colour(size_t index);

/// Embeds the image at no more than `long_side` pixels, and draws `marks` over it. `extent` is the area that the image
/// covers in the marks' coordinates.
Html picture(const image::Image& image, int long_side, const Box& extent, const Html& marks);
Html box_mark(const Box& box, std::string_view colour, double width = 2);
/// An outline, a box, or a small circle for a point. Tissue is also tinted.
Html shape_mark(const Shape& shape, std::string_view colour, double width = 1.5);
Html path_mark(const std::vector<cv::Point2d>& points);
/// A number in a disc. `em` is the number's height, in the marks' coordinates.
Html number_mark(cv::Point2d centre, size_t number, std::string_view colour, double em);

/// A round length for the scale bar of a picture that is this many microns wide.
double scale_bar_microns(double width);
/// A scale bar in the lower left corner of `extent`, whose units are `mpp` microns long. Empty if `mpp` is 0. `size` is
/// its lettering's height, as a share of the picture's longer side.
Html scale_bar_mark(const Box& extent, double mpp, double size);

/// A picture with a caption, for a gallery. A long text is cut short.
Html card(const Html& picture, std::string_view text, std::string_view detail);
Html gallery(const Html& cards);

}  // namespace pathvg
