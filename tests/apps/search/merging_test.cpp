#include "apps/search/merging.h"

#include "apps/search/zooming.h"
#include "base/geometry/geometry.h"
#include "support/files.h"
#include "support/random_values.h"

namespace pathvg {
namespace {

const slide::Window whole_slide(0, 0, 4000, 4000);

/// As a perfect model would: each tile reports the part of each thing that it sees.
std::vector<search::ScannedTile> detections_of(const std::vector<Box>& things, int side) {
  std::vector<search::ScannedTile> tiles;
  for (int y = 0; y + side <= whole_slide.height; y += side * 3 / 4) {
    for (int x = 0; x + side <= whole_slide.width; x += side * 3 / 4) {
      search::ScannedTile& scanned =
          tiles.emplace_back(slide::Tile{{x, y, side, side}, side}, std::vector<std::vector<ScoredBox>>(1));
      for (const Box& thing : things) {
        const Box part = intersection(thing, slide::box_of(scanned.tile.window));
        // A part may well score higher than the whole.
        if (part.area() > 0) scanned.boxes[0].push_back({part, part == thing ? 0.8 : 0.9});
      }
    }
  }
  return tiles;
}

std::vector<Box> merged_boxes(const std::vector<search::ScannedTile>& tiles) {
  std::vector<Box> boxes;
  for (const ScoredBox& found : search::merge_tiles(tiles, 0, 0.5, whole_slide)) boxes.push_back(found.box);
  return boxes;
}

TEST(Merging, GivesEachThingOnceAndWholeWhereverBordersFall) {
  Random random(1, Stream::tiling);
  for (int round = 0; round < 100; ++round) {
    std::vector<Box> things;
    for (int cell = 0; cell < 16; ++cell) {
      const auto [row, column] = std::div(cell, 4);
      things.push_back(shifted(random_box({900, 900}, random), column * 1000, row * 1000));
    }
    std::erase_if(things, [](const Box& box) { return std::min(box.width(), box.height()) < 30; });
    auto tiles = detections_of(things, 400);
    EXPECT_THAT(merged_boxes(tiles), testing::UnorderedElementsAreArray(things)) << round;
  }
}

TEST(Merging, KeepsTouchingThingsApartAcrossBorders) {
  // A sheet of cells without gaps, under several tiles' borders. It is moved, so that these cut it in every way.
  for (int offset = 0; offset < 40; offset += 3) {
    std::vector<Box> cells;
    for (int cell = 0; cell < 400; ++cell) {
      const auto [row, column] = std::div(cell, 20);
      cells.push_back(shifted({0, 0, 40, 40}, 100 + offset + 40 * column, 120 - offset + 40 * row));
    }
    EXPECT_THAT(merged_boxes(detections_of(cells, 400)), testing::UnorderedElementsAreArray(cells)) << offset;
  }
}

TEST(Merging, GivesAThingOnceThatTwoScalesSee) {
  const std::vector<Box> things{{280, 280, 420, 420}};
  auto tiles = detections_of(things, 400);
  std::ranges::move(detections_of(things, 1000), std::back_inserter(tiles));
  EXPECT_EQ(merged_boxes(tiles), things);
  EXPECT_THAT(search::merge_tiles(tiles, 0, 0.95, whole_slide), IsEmpty());
}

TEST(Merging, AWeakFragmentYieldsToTheRegionAroundIt) {
  const std::vector<Box> things{{50, 50, 950, 950}};
  auto tiles = detections_of(things, 400);
  tiles[0].boxes[0].push_back({{100, 100, 200, 200}, 0.51});
  EXPECT_EQ(merged_boxes(tiles), things);
}

TEST(Zooming, FollowsLeadsIntoAtMostATenthOfTheTiles) {
  std::vector<slide::Tile> narrow;
  for (const search::ScannedTile& scanned : detections_of({}, 400)) narrow.push_back(scanned.tile);
  std::vector<Box> things;
  for (int i = 0; i < 36; ++i) things.push_back(shifted({50, 50, 150, 150}, i % 6 * 600, std::div(i, 6).quot * 600));
  const std::vector<search::Zoom> zooms = search::choose_zooms(detections_of(things, 1000), narrow, whole_slide);
  EXPECT_EQ(zooms.size(), (narrow.size() + 9) / 10);
  for (const search::Zoom& zoom : zooms)
    EXPECT_EQ(intersection(zoom.lead.box, slide::box_of(zoom.tile.window)), zoom.lead.box);
}

}  // namespace
}  // namespace pathvg
