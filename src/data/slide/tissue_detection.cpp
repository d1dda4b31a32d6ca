#include "data/slide/tissue_detection.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <array>
#include <cmath>

namespace pathvg::slide {
namespace {

// Colour alone tells neither pale tissue from a shadow, nor a blue stain from blue ink. Grain does: tissue is in focus,
// and has cells and fibres. Glass has neither, and ink lies on the coverslip, out of focus.

/// A picture's grain is measured in sixteenths of a grey level.
constexpr int grain_unit = 16;
/// A scanner's noise stays below this.
constexpr int least_grain_of_tissue = 20;

/// How far the pixels around each one lie from their median. A median follows edges and slopes, so they count for
/// nothing.
cv::Mat1b grain_of(const image::Image& overview) {
  cv::Mat1b grey;
  cv::Mat1b grain;
  cv::cvtColor(overview, grey, cv::COLOR_RGB2GRAY);
  cv::medianBlur(grey, grain, 5);
  cv::absdiff(grey, grain, grain);
  // The cap keeps a few specks of dust from making their surroundings grainy.
  grain = cv::min(grain, 4) * grain_unit;
  cv::blur(grain, grain, {7, 7});
  return grain;
}

int darkest_of(const cv::Vec3b& colour) { return std::min({colour[0], colour[1], colour[2]}); }
int brightest_of(const cv::Vec3b& colour) { return std::max({colour[0], colour[1], colour[2]}); }

/// The brightest colour that much of the picture has without grain, and that is no stain. White, if there is none.
cv::Vec3d colour_of_glass(const image::Image& colours, const cv::Mat1b& grain) {
  constexpr int darkest_glass = 140;
  constexpr int strongest_tint = 32;
  constexpr int spread = 3;
  std::array<cv::Vec4d, 256> sums{};  // By the darkest channel: the sum of the colours, and their number.
  for (int y = 0; y < colours.rows; ++y) {
    for (int x = 0; x < colours.cols; ++x) {
      const cv::Vec3b& colour = colours(y, x);
      if (grain(y, x) < least_grain_of_tissue && brightest_of(colour) - darkest_of(colour) <= strongest_tint)
        sums[darkest_of(colour)] += cv::Vec4d(colour[0], colour[1], colour[2], 1);
    }
  }
  // Pure white is what was not scanned, or else glass as bright as the answer for a picture without any.
  sums[255] = {};
  const auto around = [&](int level) {
    cv::Vec4d sum;
    for (int other = level - spread; other <= std::min(level + spread, 255); ++other) sum += sums[other];
    return sum;
  };
  double most = 0;
  for (int level = darkest_glass; level < 255; ++level) most = std::max(most, around(level)[3]);
  const double enough = std::max(most / 4, 0.005 * static_cast<double>(colours.total()));
  for (int level = 254; level >= darkest_glass; --level) {
    if (const cv::Vec4d sum = around(level); sum[3] >= enough && sum[3] >= around(level - 1)[3])
      return cv::Vec3d(sum[0], sum[1], sum[2]) / sum[3];
  }
  return cv::Vec3d::all(255);
}

/// What each pixel's colour and grain say, before its neighbours are considered.
struct PixelKinds {
  cv::Mat1b stained;
  cv::Mat1b like_ink;  ///< It may be the faint edge of a stroke.
  cv::Mat1b surely_ink;
};

/// Tissue stains absorb green most, or about as much as red or blue. These hues are of the usual markers.
bool has_hue_of_ink(const cv::Vec3d& density) {
  const auto [red, green, blue] = density.val;
  const bool is_green_or_blue = green < 0.8 * red;
  const bool is_black = std::min({red, green, blue}) > 0.7 * std::max({red, green, blue});
  const bool is_red_or_orange = red < 0.2 * green && blue > 0.8 * green;
  return is_green_or_blue || is_black || is_red_or_orange;
}

/// Even Alcian blue and a trichrome's collagen are never this dense, so such ink is known although it is blotchy.
bool is_denser_than_any_stain(const cv::Vec3d& density) {
  const auto [red, green, blue] = density.val;
  return (red > 1.6 && green < 0.65 * red) || std::min({red, green, blue}) > 1.8;
}

PixelKinds classify_pixels(const image::Image& colours, const cv::Mat1b& grain, int contrast) {
  constexpr double faintest_stroke = 0.5;
  const cv::Vec3d glass = colour_of_glass(colours, grain);
  std::array<double, 256> logarithm{};
  for (int level = 0; level < 256; ++level) logarithm[level] = std::log(level + 1.0);
  const cv::Vec3d of_glass(std::log(glass[0] + 1), std::log(glass[1] + 1), std::log(glass[2] + 1));

  PixelKinds kinds{cv::Mat1b::zeros(colours.size()), cv::Mat1b::zeros(colours.size()),
                   cv::Mat1b::zeros(colours.size())};
  for (int y = 0; y < colours.rows; ++y) {
    for (int x = 0; x < colours.cols; ++x) {
      cv::Vec3d loss;     // The light that each channel has lost against the glass, out of 255.
      cv::Vec3d density;  // The same as an optical density.
      for (int channel = 0; channel < 3; ++channel) {
        loss[channel] = 255 * std::max(0.0, 1 - colours(y, x)[channel] / glass[channel]);
        density[channel] = std::max(0.0, of_glass[channel] - logarithm[colours(y, x)[channel]]);
      }
      const auto [least, most] = std::ranges::minmax(loss.val);
      if (most <= contrast) continue;
      const bool has_grain = grain(y, x) >= least_grain_of_tissue;
      // Grey without grain is a shadow, or the edge of the coverslip.
      if (most - least > contrast || has_grain) kinds.stained(y, x) = 255;
      const bool is_dense = is_denser_than_any_stain(density);
      if (!is_dense && (has_grain || !has_hue_of_ink(density))) continue;
      kinds.like_ink(y, x) = 255;
      if (is_dense || std::ranges::max(density.val) > faintest_stroke) kinds.surely_ink(y, x) = 255;
    }
  }
  return kinds;
}

/// The connected pieces of `mask` in which at least `least_area` pixels are also in `counted`.
cv::Mat1b pieces_holding(const cv::Mat1b& mask, const cv::Mat1b& counted, double least_area) {
  cv::Mat1i labels;
  std::vector<int> areas(cv::connectedComponents(mask, labels));
  for (int y = 0; y < mask.rows; ++y) {
    for (int x = 0; x < mask.cols; ++x) areas[labels(y, x)] += counted(y, x) != 0 ? 1 : 0;
  }
  cv::Mat1b kept(mask.size());
  std::transform(labels[0], labels[0] + labels.total(), kept[0],
                 [&](int label) { return label > 0 && areas[label] >= least_area ? 255 : 0; });
  return kept;
}

cv::Mat1b morphed(const cv::Mat1b& mask, cv::MorphTypes operation, int radius) {
  cv::Mat1b result;
  cv::morphologyEx(mask, result, operation,
                   cv::getStructuringElement(cv::MORPH_ELLIPSE, {2 * radius + 1, 2 * radius + 1}));
  return result;
}

/// Drops lone specks. The cells of a smear are specks too, but there are many, and they are most of what the slide has.
cv::Mat1b sections_or_smear(const cv::Mat1b& stained, double least_area) {
  constexpr int widest_reach = 24;
  const cv::Mat1b joined = morphed(stained, cv::MORPH_CLOSE, 2);
  // A picture that is little larger than a speck is one field of view, and somebody chose it for what it shows.
  if (64 * least_area > static_cast<double>(stained.total())) return pieces_holding(joined, joined, least_area / 200);
  cv::Mat1b sections = pieces_holding(joined, joined, least_area);
  const int in_specks = cv::countNonZero(joined) - cv::countNonZero(sections);
  if (in_specks < least_area || 4 * in_specks < cv::countNonZero(sections)) return sections;
  const int reach = std::clamp(cvRound(std::sqrt(least_area) / 2), 2, widest_reach);
  return morphed(joined & pieces_holding(morphed(joined, cv::MORPH_DILATE, reach), joined, least_area), cv::MORPH_CLOSE,
                 reach);
}

}  // namespace

cv::Mat1b detect_tissue(const image::Image& overview, int contrast, double least_area) {
  image::Image colours;
  cv::medianBlur(overview, colours, 5);
  const PixelKinds kinds = classify_pixels(colours, grain_of(overview), contrast);
  // A stroke is far wider than a blue cell or a grain of pigment.
  const cv::Mat1b strokes =
      pieces_holding(kinds.like_ink, morphed(kinds.surely_ink, cv::MORPH_OPEN, 1), std::max(1.0, least_area / 2));
  const cv::Mat1b ink = morphed(morphed(strokes, cv::MORPH_CLOSE, 3), cv::MORPH_DILATE, 2);
  const cv::Mat1b glass = ~sections_or_smear(kinds.stained & ~ink, least_area);
  // Dropping the small pieces of glass fills the small holes in the tissue.
  return ~pieces_holding(glass, glass, least_area) & ~ink;
}

}  // namespace pathvg::slide
