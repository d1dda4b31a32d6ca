#include "apps/viewing/logs.h"
#include "base/core/random.h"
#include "base/geometry/geometry.h"

namespace pathvg {
namespace {

using Actions = ViewingTest;

TEST_F(Actions, AViewMustBeHeldOverASecondAndAPanLastOverTwo) {
  EXPECT_THAT(actions_of(Looks{{9000, 9000, 8, 1000}}), IsEmpty());
  EXPECT_THAT(actions_of(Looks{{9000, 9000, 8, 1001}}), ElementsAre("inspect [4200,5800,13800,12200] 5x 0 1.001"));
  EXPECT_THAT(actions_of({{9000, 9000, 8, 1000}, {9500, 9000, 8, 1000}}), IsEmpty());
  EXPECT_THAT(actions_of({{9000, 9000, 8, 1000}, {9500, 9000, 8, 1000}, {19000, 9500, 8, 100}}),
              ElementsAre("inspect [4200,5800,23800,12700] 5x 0 2.1"));
}

TEST_F(Actions, AJumpOrAnotherZoomEndsAPan) {
  EXPECT_THAT(actions_of({{9000, 9000, 8, 900}, {9500, 9000, 8, 900}, {19100, 9000, 8, 900}}), IsEmpty());
  EXPECT_THAT(actions_of({{9000, 9000, 8, 900}, {9500, 9000, 8, 900}, {9500, 9000, 7, 900}}), IsEmpty());
}

TEST_F(Actions, RepeatedRowsAreOneViewAndACoffeeBreakIsCapped) {
  EXPECT_THAT(actions_of(Looks(5, {9000, 9000, 4, 250})), ElementsAre("inspect [6600,7400,11400,10600] 10x 0 1.25"));
  for (const Looks& pause : {Looks{{9000, 9000, 4, 900'000}}, Looks(3600, {9000, 9000, 4, 250})}) {
    Looks looks = pause;
    looks.push_back({30'000, 9000, 1, 2000});
    EXPECT_THAT(actions_of(looks),
                ElementsAre("inspect [6600,7400,11400,10600] 10x 0 30", "peek [29488,8488,30512,9512] 40x 900 2"));
  }
}

TEST_F(Actions, APeekLiesAtItsLongestViewAndIsTiedToTheSmallestInspectAroundIt) {
  const Looks looks{{9000, 9000, 8, 2000},   {13'000, 9000, 4, 2000}, {12'000, 9000, 1, 1500},
                    {13'000, 9000, 1, 1600}, {9000, 9000, 32, 100},   {50'000, 9000, 1, 200}};
  EXPECT_THAT(actions_of(looks),
              ElementsAre(HasSubstr("5x 0 2"), HasSubstr("10x 2 2"), "peek [12488,8488,13512,9512] 40x 4 3.1",
                          "peek [49488,8488,50512,9512] 40x 7.2 0.2"));
  const auto actions = viewing::find_actions(slides_in(scratch / "a.log")[0], rules);
  EXPECT_EQ(actions[2].inside, 1);
  EXPECT_EQ(actions[3].inside, std::nullopt);
}

TEST_F(Actions, OverviewsAreDroppedAndBoxesClipped) {
  EXPECT_THAT(
      actions_of({{40'000, 30'000, 21, 5000}, {0, 60'000, 20, 5000}, {200'000, 0, 8, 5000}, {80'000, 0, 1, 500}}),
      ElementsAre("inspect [0,52000,12000,60000] 2.5x 5 5", "peek [79488,0,80000,512] 40x 15 0.5"));
  Looks sweep;
  for (int x = 9000; x < 50'000; x += 4000) sweep.push_back({x, 9000, 8, 500});
  EXPECT_THAT(actions_of(sweep), IsEmpty());
  EXPECT_THAT(refusal_of(table_of({{200'000, 0, 8, 5000}})), HasSubstr("another slide"));
}

TEST_F(Actions, PowersAreRoundedOnALogScaleAndNeverPassTheScans) {
  // 40 / 5.5 is 7.27, which is nearer to 5 than to 10, but on a log scale lies past their middle of 7.07.
  EXPECT_THAT(actions_of("time,x,y,w,h,downsample\n0,0,0,6600,4400,5.5\n2,9000,0,300,200,0.25\n3,0,0,1,1,1\n"),
              ElementsAre(HasSubstr(" 10x "), HasSubstr(" 40x ")));
  given.objective = 20;
  EXPECT_THAT(actions_of({{9000, 9000, 8, 2000}, {9000, 9000, 1, 100}}),
              ElementsAre(HasSubstr(" 2.5x "), HasSubstr(" 20x ")));
}

TEST_F(Actions, MergingKeepsTheEarliestStartAndSumsTheTimes) {
  EXPECT_THAT(actions_of({{9000, 9000, 8, 2000}, {40'000, 9000, 32, 1000}, {9500, 9000, 8, 3000}}),
              ElementsAre("inspect [4200,5800,14300,12200] 5x 0 5"));
}

/// The two rules, as they are stated, by trying every pair.
std::vector<Box> merged_and_pruned(std::vector<Box> boxes) {
  while (true) {
    std::tuple<double, size_t, size_t> best{0.8, 0, 0};
    for (size_t a = 0; a < boxes.size(); ++a) {
      for (size_t b = a + 1; b < boxes.size(); ++b) best = std::max(best, {iou(boxes[a], boxes[b]), a, b});
    }
    const auto [overlap, a, b] = best;
    if (overlap <= 0.8) break;
    boxes[a] = hull(boxes[a], boxes[b]);
    boxes.erase(boxes.begin() + static_cast<ptrdiff_t>(b));
  }
  std::erase_if(boxes, [all = boxes](const Box& box) {
    return std::ranges::any_of(all, [&](const Box& other) {
      return other.area() < box.area() && intersection(box, other).area() / other.area() > 0.9;
    });
  });
  return boxes;
}

TEST_F(Actions, MergingAndPruningAgreeWithTryingEveryPair) {
  for (uint64_t seed = 0; seed < 4; ++seed) {
    Random random(seed, Stream::synthesis);
    viewing::ViewedSlide viewed{
        "a", {.size = {80'000, 60'000}, .bounds = {0, 0, 80'000, 60'000}, .objective = 40}, {{}}};
    std::vector<Box> boxes;
    for (int64_t start = 0; boxes.size() < 200; start += 2000) {
      const double side = random.integer(8000, 10'000);
      boxes.push_back(shifted({0, 0, side, side}, random.integer(0, 20'000), random.integer(0, 3000)));
      viewed.viewings[0].push_back({boxes.back(), 8, start, 2000});
    }
    std::vector<Box> found;
    for (const regions::Action& action : viewing::find_actions(viewed, rules)) found.push_back(action.box);
    EXPECT_EQ(found, merged_and_pruned(boxes));
    EXPECT_GT(found.size(), 3);
    rules.prune_share = 1;
    EXPECT_THAT(viewing::find_actions(viewed, rules).size(),
                AllOf(testing::Gt(found.size()), testing::Lt(boxes.size() / 2)));
    rules = {};
  }
}

TEST_F(Actions, TheDwellMapSumsCappedTimesWithoutOverviews) {
  const Looks looks{{40'000, 30'000, 32, 9000}, {4800, 3200, 8, 500}, {500, 500, 1, 100'000}, {79'900, 59'900, 1, 250}};
  const cv::Mat1f seconds = viewing::dwell_map(slides_in(scratch.write("a.csv", table_of(looks)))[0], rules, {80, 60});
  EXPECT_FLOAT_EQ(seconds(0, 0), 30.5);
  EXPECT_FLOAT_EQ(seconds(6, 9), 0.5);
  EXPECT_FLOAT_EQ(seconds(7, 9), 0);
  EXPECT_FLOAT_EQ(seconds(30, 40), 0);
  EXPECT_FLOAT_EQ(seconds(59, 79), 0.25);
}

}  // namespace
}  // namespace pathvg
