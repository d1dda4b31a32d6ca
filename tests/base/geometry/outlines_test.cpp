#include <opencv2/imgproc.hpp>

#include "base/core/random.h"
#include "base/geometry/affine.h"
#include "base/geometry/polygons.h"
#include "base/geometry/shape_index.h"
#include "base/geometry/tracing.h"
#include "support/files.h"

namespace pathvg {
namespace {

/// Noise has every way in which pixels can touch: holes, islands, and corners.
cv::Mat1i noisy_labels(Random& random) {
  cv::Mat1i labels(24, 31);
  const double share = random.uniform(0.3, 0.9);
  for (int& label : labels) label = random.chance(share) ? 1 : random.integer(0, 2);
  return labels;
}

TEST(Tracing, GivesValidPolygonsThatNeverOverlapAndHoldTheSamePixels) {
  Random random(1, Stream::synthesis);
  size_t holes = 0;
  for (int round = 0; round < 30; ++round) {
    std::map<int, std::vector<Shape>> shapes;
    for (const auto& [label, pixels] : patches_of(noisy_labels(random))) {
      Patch again;
      for (const Shape& shape : shapes[label] = outlines_of(pixels)) {
        ASSERT_TRUE(is_valid(shape));
        holes += shape.rings.size() - 1;
        std::ranges::copy(pixels_of(shape), std::back_inserter(again));
      }
      ASSERT_EQ(area_of(again), area_of(pixels));
      ASSERT_EQ(merged(again), pixels);
    }
    for (const Shape& shape : shapes[2]) ASSERT_THAT(parts_within(shape, shapes[1]), IsEmpty());
  }
  EXPECT_GT(holes, 100);
}

TEST(Tracing, DropsSmallPartsAndFillsSmallHoles) {
  cv::Mat1i labels = cv::Mat1i::zeros(20, 30);
  labels(cv::Rect(0, 0, 20, 20)) = 1;
  labels(cv::Rect(2, 2, 2, 2)) = 0;
  labels(cv::Rect(8, 8, 6, 6)) = 0;
  labels(cv::Rect(25, 5, 2, 2)) = 1;
  const std::vector<Shape> shapes = outlines_of(patches_of(labels)[1], 10);
  ASSERT_EQ(shapes.size(), 1);
  EXPECT_EQ(shapes[0].rings.size(), 2);
  EXPECT_EQ(shapes[0].area(), 400 - 36);
}

TEST(Patches, AgreeWithPicturesOfTheSamePixels) {
  Random random(2, Stream::synthesis);
  const cv::Mat1b one = noisy_labels(random) == 1;
  const cv::Mat1b other = noisy_labels(random) == 1;
  const auto patch = [](const cv::Mat1b& mask) { return patches_of(mask)[255]; };
  EXPECT_EQ(common(patch(one), patch(other)), patch(one & other));
  EXPECT_EQ(without(patch(one), patch(other)), patch(one & ~other));
}

TEST(Polygons, ThatCrossThemselvesKeepBothLoopsAsOneValidPolygon) {
  const Shape bow_tie = Shape::polygon({{{0, 0}, {20, 10}, {20, 0}, {0, 10}}});
  ASSERT_FALSE(is_valid(bow_tie));
  const Shape mended = Shape::polygon(label_rings(bow_tie));
  EXPECT_TRUE(is_valid(mended));
  EXPECT_NEAR(mended.area(), 100, 2);
}

TEST(Polygons, LoseAHoleThatReachesBeyondThemAndAreBoxesIfUpright) {
  Shape bitten = Shape::rectangle({0, 0, 10, 10});
  EXPECT_THAT(label_rings(bitten), IsEmpty());
  bitten.rings.push_back(Shape::rectangle({5, 5, 15, 15}).rings[0]);
  const Shape mended = Shape::polygon(label_rings(bitten));
  EXPECT_EQ(mended.area(), 75);
  EXPECT_NEAR(mended.centroid().x, (100 * 5 - 25 * 7.5) / 75, 1e-9);
}

TEST(ShapeIndex, MeasuresToTheOutlineAndNotToTheBox) {
  Shape ring = Shape::rectangle({0, 0, 1000, 1000});
  ring.rings.push_back(Shape::rectangle({100, 100, 900, 900}).rings[0]);
  ShapeIndex index([&](size_t /*id*/) { return ring; });
  index.add(7, ring.box);
  EXPECT_EQ(index.find({50, 50}, 0), 7);
  EXPECT_EQ(index.find({50, 50}, 0, 7), std::nullopt);
  EXPECT_EQ(index.find({500, 500}, 399), std::nullopt);
  EXPECT_EQ(index.find({500, 500}, 400), 7);
  EXPECT_EQ(index.find({1300, 1400}, 499), std::nullopt);
  EXPECT_EQ(index.find({1300, 1400}, 500), 7);
}

}  // namespace
}  // namespace pathvg
