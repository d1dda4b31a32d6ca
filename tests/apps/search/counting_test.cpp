#include "apps/search/counting.h"

#include "apps/search/tables.h"
#include "base/image/image.h"
#include "grounding/infer/one_class.h"
#include "support/files.h"
#include "support/random_values.h"

namespace pathvg::search {
namespace {

TEST(HotSpot, IsAsGoodAsTheBestOfAllPlacements) {
  Random random(1, Stream::tiling);
  for (int trial = 0; trial < 30; ++trial) {
    std::vector<cv::Point2d> centres(random.integer(1, 40));
    for (cv::Point2d& centre : centres) centre = cv::Point(random.integer(0, 50), random.integer(0, 50));
    const auto count_in = [&](const Box& field) {
      return std::ranges::count_if(centres, [&](cv::Point2d centre) {
        return centre.x >= field.x1 && centre.x <= field.x2 && centre.y >= field.y1 && centre.y <= field.y2;
      });
    };
    int64_t most = 0;
    for (const cv::Point2d left : centres) {
      for (const cv::Point2d top : centres)
        most = std::max(most, count_in({left.x, top.y, left.x + 12.5, top.y + 12.5}));
    }
    const HotSpot spot = find_hot_spot(centres, 12.5);
    EXPECT_EQ(spot.count, most);
    EXPECT_EQ(count_in(spot.field), most);
  }
}

TEST(Counting, GivesDensityAndShareForTheTissueAndEachNamedOutline) {
  const Scratch scratch;
  // At 2 microns a pixel, the stained left half is 2 square millimetres.
  image::Image pixels(1000, 1000, cv::Vec3b::all(255));
  pixels.colRange(0, 500) = cv::Vec3b(200, 100, 180);
  image::write_image(scratch / "a.png", pixels);
  const slide::TissueMap tissue(slide::Slide(scratch / "a.png"), {.downsample = 2});
  const std::vector<Region> regions{
      {{{0, 0, 100, 100}}, "Gland"}, {{{50, 0, 150, 100}}, "Gland"}, {{{0, 800, 100, 900}}, "Gland"}};
  const std::vector<Region> outlines{{Shape::rectangle({0, 0, 1000, 500}), "Tumor"}};
  const std::vector<Tally> tallies =
      count_regions(regions, std::vector<Tally>{{"Gland", ""}, {"Fat", ""}}, tissue, outlines, {2, 0.25});
  ASSERT_EQ(tallies.size(), 4);
  EXPECT_EQ(tallies[0].count, 3);
  EXPECT_NEAR(tallies[0].per_mm2().value_or(0), 1.5, 0.03);
  EXPECT_NEAR(tallies[0].tissue_share.value_or(0), 0.05, 0.003);  // The overlap counts once.
  EXPECT_EQ(tallies[0].hot_spot.value_or(HotSpot()).count, 2);
  EXPECT_EQ(tallies[1].count, 0);
  EXPECT_EQ(tallies[2].outline, "Tumor");
  EXPECT_NEAR(tallies[2].per_mm2().value_or(0), 2, 0.04);
  EXPECT_FALSE(count_regions(regions, std::vector<Tally>{{"Gland", ""}}, tissue, {}, {2, 2.5})[0].hot_spot);
}

TEST(OneClass, GoesToTheSurerTextUnlessBothMayHold) {
  const std::vector<std::vector<ScoredBox>> found{{{{0, 0, 10, 10}, 0.6}, {{50, 0, 60, 10}, 0.6}},
                                                  {{{1, 0, 11, 10}, 0.7}}};
  const auto counts = [&](const std::vector<double>& thresholds, bool exclude) {
    std::vector<std::vector<ScoredBox>> boxes = found;
    infer::keep_one_class_each(boxes, thresholds, [&](size_t one, size_t other) { return exclude && one != other; });
    return std::vector{boxes[0].size(), boxes[1].size()};
  };
  EXPECT_THAT(counts({0.5, 0.5}, true), ElementsAre(1, 1));
  EXPECT_THAT(counts({0.5, 0.8}, true), ElementsAre(2, 0));
  EXPECT_THAT(counts({0.5, 0.5}, false), ElementsAre(2, 1));
}

TEST(Tables, KeepTextsAsTextAndDoNotCountAFailedSlideAsZero) {
  const Scratch scratch;
  const std::vector<SlideOutcome> outcomes{{{"a", "a", "no_match"}, {}, {}, 0, {{"=1+1", "", "no_match", 0}}},
                                           {{"b", "b", "failed"}}};
  write_tables(scratch.path(), outcomes, std::vector<std::string>{"=1+1"});
  EXPECT_THAT(read_file(scratch / "summary.csv"), AllOf(HasSubstr("\"a\",\"'=1+1\",\"\",no_match,true,0,"),
                                                        HasSubstr("\"b\",\"'=1+1\",\"\",failed,false,,")));
}

}  // namespace
}  // namespace pathvg::search
