#include "base/output/pictures.h"

#include <fmt/ranges.h>

#include <cmath>

#include "base/core/digest.h"
#include "base/output/drawing.h"
#include "pathvg/core/error.h"

namespace pathvg {

std::array<int, 3> text_colour(size_t index) {
  constexpr std::array<std::array<int, 3>, 8> palette{{{0, 200, 110},
                                                       {255, 190, 0},
                                                       {0, 170, 255},
                                                       {255, 90, 20},
                                                       {0, 235, 235},
                                                       {190, 240, 40},
                                                       {40, 70, 255},
                                                       {140, 90, 30}}};
  return palette[index % palette.size()];
}

std::string css_colour(size_t index) { return fmt::format("#{:02x}", fmt::join(text_colour(index), "")); }

Html picture(const image::Image& image, int long_side, const Box& extent, const Html& marks) {
  return html(R"(<svg viewBox="{0} {1} {2} {3}" role="img"><image x="{0}" y="{1}" width="{2}" height="{3}" )"
              R"(preserveAspectRatio="none" href="data:image/jpeg;base64,{4}"/>{5}</svg>)",
              extent.x1, extent.y1, extent.width(), extent.height(),
              Html{base64(image::encode_image_file(shrunk(image, long_side), ".jpg", 85))}, marks);
}

Html box_mark(const Box& box, std::string_view colour, double width) {
  const std::string path = fmt::format("M{:.1f} {:.1f}H{:.1f}V{:.1f}H{:.1f}z", box.x1, box.y1, box.x2, box.y2, box.x1);
  return html(R"(<path class="mark" d="{0}" stroke="#0008" stroke-width="{1}"/>)"
              R"(<path class="mark" d="{0}" stroke="{2}" stroke-width="{3}"/>)",
              path, width + 1.5, colour, width);
}

Html shape_mark(const Shape& shape, std::string_view colour, double width) {
  if (shape.kind == Kind::point)
    return html(R"(<circle class="mark" cx="{:.1f}" cy="{:.1f}" r="4" stroke="{}" stroke-width="{}"/>)",
                centre_of(shape.box).x, centre_of(shape.box).y, colour, width);
  if (shape.rings.empty()) return box_mark(shape.box, colour, width);
  std::string path;
  for (const Ring& ring : shape.rings) {
    for (const cv::Point2d& corner : ring)
      path += fmt::format("{}{:.1f} {:.1f}", &corner == ring.data() ? "M" : " ", corner.x, corner.y);
    path += 'z';
  }
  return html(
      R"(<path class="mark" d="{}" stroke="{}" stroke-width="{}"{}/>)", path, colour, width,
      shape.kind == Kind::tissue ? html(R"( style="fill:{};fill-opacity:.25;fill-rule:evenodd")", colour) : Html());
}

Html path_mark(const std::vector<cv::Point2d>& points) {
  std::string path;
  for (const auto& [x, y] : points) path += fmt::format("{}{:.0f} {:.0f}", path.empty() ? "M" : "L", x, y);
  return html(R"(<path class="mark" d="{0}" stroke="#fff" stroke-width="3.5"/>)"
              R"(<path class="mark" d="{0}" stroke="#1d2430" stroke-width="1.5"/>)",
              path);
}

Html number_mark(cv::Point2d centre, size_t number, std::string_view colour, double em) {
  // The group is drawn in tenths of the lettering's height, since browsers limit font sizes.
  return html(
      R"svg(<g transform="translate({} {}) scale({})"><circle r="8" fill="{}" stroke="#000" stroke-width=".6"/>)svg"
      R"(<text y="3.5" text-anchor="middle" style="font-size:10px;fill:#000">{}</text></g>)",
      centre.x, centre.y, em / 10, colour, number);
}

double scale_bar_microns(double width) {
  const double longest = width / 3;
  const double power = std::pow(10, std::floor(std::log10(longest)));
  if (5 * power <= longest) return 5 * power;
  return 2 * power <= longest ? 2 * power : power;
}

Html scale_bar_mark(const Box& extent, double mpp, double size) {
  if (mpp == 0) return {};
  const double microns = scale_bar_microns(extent.width() * mpp);
  const double em = size * std::max(extent.width(), extent.height());
  const std::string label = microns < 1000 ? fmt::format("{:g} µm", microns) : fmt::format("{:g} mm", microns / 1000);
  // The group is drawn in tenths of the lettering's height, since browsers limit font sizes.
  return html(
      R"svg(<g transform="translate({} {}) scale({})"><rect y="-20" width="{}" height="20" fill="#fffd"/>)svg"
      R"(<rect x="4" y="-6" width="{}" height="2.5"/><text x="4" y="-9" style="font-size:10px;fill:#000">{}</text></g>)",
      extent.x1, extent.y2, em / 10, std::max(microns / mpp / em * 10, 36.0) + 8, microns / mpp / em * 10, label);
}

Html card(const Html& picture, std::string_view text, std::string_view detail) {
  const std::string start = fmt::format("{:.240}", text);
  return html("<figure>{}<figcaption>{}{}<small>{}</small></figcaption></figure>\n", picture, start,
              start.size() < text.size() ? "…" : "", detail);
}

Html gallery(const Html& cards) { return html(R"(<div class="gallery">{}</div>)", cards); }

}  // namespace pathvg
