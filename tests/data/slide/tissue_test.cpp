// What counts as tissue, on drawn pictures.
#include <fmt/format.h>
#include <opencv2/imgproc.hpp>

#include "data/regions/outlines.h"
#include "data/slide/tissue_map.h"
#include "data/slide/tissue_options.h"
#include "support/files.h"

namespace pathvg::slide {
namespace {

/// Glass of 1024 pixels, at 2 microns each.
class Tissue : public testing::Test {
 protected:
  /// Tissue has grain, which glass and ink lack.
  void stain(const cv::Rect& place, const cv::Scalar& colour, double grain) {
    image::Image cells(place.size() / 4);
    cv::RNG(1).fill(cells, cv::RNG::UNIFORM, colour - cv::Scalar::all(grain), colour + cv::Scalar::all(grain));
    cv::resize(cells, picture(place), place.size(), 0, 0, cv::INTER_NEAREST);
  }

  [[nodiscard]] TissueMap find(const std::string& region_file = "", const std::string& text = "") const {
    image::write_image(scratch / "a.png", picture);
    const Slide slide(scratch / "a.png");
    const TissueMap all(slide, TissueOptions().rules(slide, 2, 256));
    return region_file.empty() ? all : all.within(TissueOptions{scratch.write(region_file, text)}.read_region(slide));
  }

  Scratch scratch;
  image::Image picture = image::Image(1024, 1024, cv::Vec3b(236, 238, 228));
};

TEST_F(Tissue, MayBePaleOnTintedGlass) {
  EXPECT_EQ(find().area(), 0);
  stain({200, 200, 400, 400}, {218, 220, 222}, 14);
  EXPECT_NEAR(find().area(), 400 * 400, 8000);
}

TEST_F(Tissue, IsNoInk) {
  stain({0, 0, 400, 400}, {200, 110, 180}, 30);
  for (int y = 500; const cv::Scalar& ink : {cv::Scalar(30, 60, 170), {30, 140, 80}, {40, 40, 45}, {210, 40, 40}}) {
    cv::line(picture, {100, y}, {900, y + 40}, ink, 50);
    y += 120;
  }
  EXPECT_NEAR(find().area(), 400 * 400, 8000);
}

TEST_F(Tissue, OfASmearIsItsCrowdOfCellsButNoLoneSpeck) {
  for (int x = 100; x < 600; x += 30) {
    for (int y = 100; y < 600; y += 30) cv::circle(picture, {x, y}, 5, {210, 130, 150}, cv::FILLED);
  }
  cv::circle(picture, {900, 900}, 5, {210, 130, 150}, cv::FILLED);
  EXPECT_GT(find().share_of({100, 100, 580, 580}), 0.9);
  EXPECT_EQ(find().share_of({880, 880, 920, 920}), 0);
}

std::string square_feature(int from, int to, const std::string& properties) {
  return fmt::format(
      R"({{"geometry": {{"type": "Polygon", "coordinates": [[[{0},{0}],[{1},{0}],[{1},{1}],[{0},{1}]]]}}, "properties": {2}}})",
      from, to, properties);
}

/// The corners of a square, as elements of this name.
std::string corners(const char* element, int from, int to) {
  return fmt::format(R"(<{0} X="{1}" Y="{1}"/><{0} X="{2}" Y="{1}"/><{0} X="{2}" Y="{2}"/><{0} X="{1}" Y="{2}"/>)",
                     element, from, to);
}

TEST_F(Tissue, InARegionIsMeasuredExactlyAndWithoutItsHolesInEveryFormat) {
  stain({0, 0, 1024, 1024}, {200, 110, 180}, 30);
  constexpr double expected = 301 * 301 - 100 * 100;
  const std::string ignored = square_feature(200, 300, R"({"classification": {"name": "Ignore*"}})");
  for (const char* kind : {"{}", R"({"objectType": "tmaCore", "name": "A-1"})"})
    EXPECT_NEAR(find("a.geojson", fmt::format("[{},{}]", square_feature(101, 402, kind), ignored)).area(), expected,
                50);
  EXPECT_NEAR(find("a.geojson", ignored).area(), 1024 * 1024 - 100 * 100, 50);

  const auto asap = [](const char* group, int from, int to) {
    return fmt::format(R"(<Annotation Type="Polygon" PartOfGroup="{}"><Coordinates>{}</Coordinates></Annotation>)",
                       group, corners("Coordinate", from, to));
  };
  EXPECT_NEAR(find("a.xml", fmt::format("<ASAP_Annotations><Annotations>{}{}</Annotations></ASAP_Annotations>",
                                        asap("Tumor", 101, 402), asap("Exclusion", 200, 300)))
                  .area(),
              expected, 50);

  const auto pen = [](int is_negative, int from, int to) {
    return fmt::format(R"(<Region Type="0" NegativeROA="{}"><Vertices>{}</Vertices></Region>)", is_negative,
                       corners("Vertex", from, to));
  };
  const std::string layer = fmt::format(
      R"(<Annotations><Annotation Name="Layer 1"><Attributes><Attribute Name="Tumor"/></Attributes><Regions>{}{}</Regions></Annotation></Annotations>)",
      pen(0, 101, 402), pen(1, 200, 300));
  EXPECT_NEAR(find("a.xml", layer).area(), expected, 50);
  EXPECT_THAT(texts_of(regions::read_outlines(scratch / "a.xml", {})), ElementsAre("Tumor"));
  EXPECT_THAT(refusal([&] { std::ignore = find("a.ndpa", "<annotations/>"); }), HasSubstr("NDP.view"));
}

}  // namespace
}  // namespace pathvg::slide
