#include "apps/search/slide_pictures.h"

#include <opencv2/imgproc.hpp>

#include "base/geometry/geometry.h"
#include "base/image/marks.h"
#include "base/output/drawing.h"
#include "base/output/pictures.h"
#include "pathvg/core/error.h"

namespace pathvg::search {
namespace {

constexpr int talk_side = 2000;
/// A longer legend would dwarf the slide, and in the end pass the size that a JPEG can have.
constexpr size_t most_legend_texts = 16;

Box on_picture(const Box& box, const image::Image& picture, const slide::Window& bounds) {
  return scaled(shifted(box, -bounds.x, -bounds.y), 1.0 * picture.cols / bounds.width);
}

cv::Scalar scalar_colour(size_t text) {
  const auto [red, green, blue] = text_colour(text);
  return cv::Scalar(red, green, blue);
}

/// `tiles` are in the order of their scores, the lowest first. Cosines lie close together, so they are stretched to run
/// from 0 to 1.
cv::Mat1f tile_heat(const std::vector<ScoredBox>& tiles, const image::Image& picture, const slide::Window& bounds) {
  cv::Mat1f heat = cv::Mat1f::zeros(picture.size());
  for (const auto& [box, score] : tiles) {
    const Box shown = on_picture(box, picture, bounds);
    const double level = (score - tiles.front().score) / std::max(tiles.back().score - tiles.front().score, 1e-6);
    cv::rectangle(heat, cv::Point2d(shown.x1, shown.y1), cv::Point2d(shown.x2, shown.y2), level, cv::FILLED);
  }
  return heat;
}

/// A white strip with a line for each of the first texts, and one for the scale bar. `mpp` is the picture's.
image::Image legend_strip(std::span<const Tally> tallies, int width, double mpp) {
  const int line = std::max(20, width / 32);
  const cv::Scalar ink(29, 36, 48);
  const size_t listed = std::min(tallies.size(), most_legend_texts);
  const size_t unlisted = tallies.size() - listed;
  const int lines = static_cast<int>(listed) + (unlisted > 0 ? 1 : 0) + (mpp > 0 ? 1 : 0);
  image::Image strip(lines * line + line / 2, width, cv::Vec3b::all(255));
  const auto write = [&](const std::string& text, int x, int baseline) {
    cv::putText(strip, text, {x, baseline}, cv::FONT_HERSHEY_DUPLEX, line / 44.0, ink, 1 + line / 40, cv::LINE_AA);
  };
  int baseline = line;
  for (size_t text = 0; text < listed; ++text, baseline += line) {
    cv::rectangle(strip, {line / 2, baseline - line / 2, line / 2, line / 2}, scalar_colour(text), cv::FILLED);
    const Tally& tally = tallies[text];
    std::string figure = tally.count ? fmt::format(": {}", *tally.count) : ", ranked and not counted";
    if (tally.is_tissue) figure = tally.tissue_share ? fmt::format(": {:.1f}%", 100 * *tally.tissue_share) : "";
    write(fmt::format("{:.50}{}", tally.text, figure), 3 * line / 2, baseline);
  }
  if (unlisted > 0) {
    write(fmt::format("and {} more in summary.csv", unlisted), 3 * line / 2, baseline);
    baseline += line;
  }
  if (mpp == 0) return strip;
  const double microns = scale_bar_microns(width * mpp);
  const int length = cvRound(microns / mpp);
  cv::rectangle(strip, {line / 2, baseline - line / 3, length, line / 6}, ink, cv::FILLED);
  // OpenCV's fonts have only ASCII.
  write(microns < 1000 ? fmt::format("{:g} microns", microns) : fmt::format("{:g} mm", microns / 1000), line + length,
        baseline);
  return strip;
}

}  // namespace

image::Image slide_picture(const slide::Slide& slide, const slide::TissueMap& tissue) {
  const slide::Window& bounds = slide.bounds();
  const image::Image& overview = tissue.overview();
  if (2 * std::max(overview.cols, overview.rows) > talk_side) return shrunk(overview, talk_side);
  const double factor = std::min(1.0, 1.0 * talk_side / std::max(bounds.width, bounds.height));
  try {
    return slide.read(bounds, {cvCeil(bounds.width * factor), cvCeil(bounds.height * factor)});
  } catch (const InputError&) {
    return overview;  // The overview was read in blocks, so it shows what is whole of a damaged slide.
  }
}

image::Image outlined_tissue(const image::Image& picture, const slide::TissueMap& tissue) {
  image::Image image = picture.clone();
  cv::Mat1b mask;
  cv::resize(tissue.mask(), mask, image.size(), 0, 0,
             image.cols < tissue.mask().cols ? cv::INTER_AREA : cv::INTER_LINEAR);
  std::vector<std::vector<cv::Point>> contours;
  cv::findContours(mask > 127, contours, cv::RETR_LIST, cv::CHAIN_APPROX_SIMPLE);
  cv::drawContours(image, contours, -1, {0, 114, 178}, 1 + std::max(image.cols, image.rows) / 500, cv::LINE_AA);
  return image;
}

image::Image confidence_map(const image::Image& picture, const SearchResult& result, const slide::Window& bounds,
                            std::optional<size_t> text) {
  std::vector<ScoredBox> boxes;
  for (const ScannedTile& scanned : result.tiles) {
    for (size_t index = 0; index < scanned.boxes.size(); ++index) {
      if (text.value_or(index) == index)
        boxes.insert(boxes.end(), scanned.boxes[index].begin(), scanned.boxes[index].end());
    }
  }
  std::ranges::sort(boxes, {}, &ScoredBox::score);
  if (result.scores_whole_tiles) return with_heat(picture, tile_heat(boxes, picture, bounds));
  cv::Mat1f heat = cv::Mat1f::zeros(picture.size());
  for (const auto& [box, score] : boxes) {
    const Box shown = on_picture(box, picture, bounds);
    cv::ellipse(heat, centre_of(shown), cv::Size(cvCeil(shown.width() / 2) + 1, cvCeil(shown.height() / 2) + 1), 0, 0,
                360, score, cv::FILLED);
  }
  cv::GaussianBlur(heat, heat, {}, 1.5);
  return with_heat(picture, heat);
}

image::Image with_legend(image::Image picture, std::span<const Tally> tallies, double mpp) {
  picture.push_back(legend_strip(tallies, picture.cols, mpp));
  return picture;
}

image::Image overlay_picture(const image::Image& picture, const SearchResult& result, const slide::Window& bounds) {
  image::Image drawn = picture.clone();
  for (const Region& region : result.regions) {
    const size_t text = std::ranges::find(result.texts, region.text) - result.texts.begin();
    image::draw_box(drawn, on_picture(region.box, picture, bounds), scalar_colour(text));
  }
  return with_legend(drawn, std::span(result.tallies).first(result.texts.size()),
                     result.scale.mpp * bounds.width / picture.cols);
}

}  // namespace pathvg::search
