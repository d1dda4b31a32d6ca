#include "data/metrics/object_scores.h"

#include "support/files.h"

namespace pathvg::metrics {
namespace {

objects::Object found_as(int class_number, const Shape& shape) {
  objects::Object object{.score = 1, .class_number = class_number};
  object.set_shape(shape, 1);
  return object;
}

datasets::LabelledImage image_with(std::vector<Region> regions) {
  return {.file = "", .name = "", .group = "", .size = {100, 100}, .mpp = 1, .regions = std::move(regions)};
}

TEST(ObjectScores, AreMeansOverImagesAndPooledForEachClass) {
  ObjectScores scores({{"A"}, {"B"}});
  const auto square = [](double x, double width) { return Shape::rectangle({x, 0, x + width, 10}); };
  // An IoU of 0.8 with the right class, one of 1 with the wrong class, and one of exactly a half, which is no match.
  scores.add(image_with({{square(0, 10), "A"}, {square(20, 10), "a"}, {square(40, 10), "B"}}),
             std::array{found_as(0, square(0, 8)), found_as(1, square(20, 10)), found_as(1, square(40, 5))});
  scores.add(image_with({{square(0, 10), "B"}}), std::array{found_as(1, square(0, 10)), found_as(1, square(50, 10))});
  scores.add(image_with({}), {});
  const Json json = scores.to_json();
  EXPECT_DOUBLE_EQ(json["F1"], (2 / 3.0 + 2 / 3.0) / 2);
  EXPECT_DOUBLE_EQ(json["PQ"], (1.8 / 3 + 1 / 1.5) / 2);
  EXPECT_DOUBLE_EQ(json["class_PQ"], (0.8 / 1.5 + 1 / 3.0) / 2);
  EXPECT_DOUBLE_EQ(json["named_rightly"], 2 / 3.0);
  EXPECT_DOUBLE_EQ(json["count_error"], 0.5);
  EXPECT_THAT(scores.confusion_cells(false)[1], ElementsAre("A", "1", "1", "0"));
}

TEST(ObjectScores, JudgeNoClassByLabelsInOtherWords) {
  ObjectScores scores({{"Epithelial cell"}, {"Stromal cell"}});
  const Shape square = Shape::rectangle({0, 0, 10, 10});
  scores.add(image_with({{square, "Nucleus"}}), std::array{found_as(0, square)});
  const Json json = scores.to_json();
  EXPECT_EQ(json["PQ"], 1);
  EXPECT_FALSE(json.contains("named_rightly"));
  EXPECT_EQ(json["by_text"]["Epithelial cell"], Json({{"targets", 0}, {"found", 1}}));
}

TEST(ObjectScores, MatchAsManyPointsAsCanBeMatchedAndPassOverUnknownParts) {
  ObjectScores scores({{"A", Kind::point}});
  // The nearest choice of the first label is the only one of the second.
  datasets::LabelledImage image =
      image_with({{Shape::point({10, 10}), "A"}, {Shape::point({13, 10}), "A"}, {Shape::point({50, 10}), "A"}});
  image.unknown = {{0, 50, 100, 100}};
  scores.add(image, std::array{found_as(0, Shape::point({11, 10})), found_as(0, Shape::point({7, 10})),
                               found_as(0, Shape::point({53.5, 10})), found_as(0, Shape::point({50, 70}))});
  EXPECT_DOUBLE_EQ(scores.to_json()["point_F1"], 2 / 3.0);
  EXPECT_FALSE(scores.to_json().contains("PQ"));
}

TEST(ObjectScores, OfTissueCountOnlyLabelledPixels) {
  ObjectScores scores({{"Tumor", Kind::tissue}, {"Stroma", Kind::tissue}});
  const auto band = [](double from, double to) { return Shape{{from, 0, to, 100}, {}, Kind::tissue}; };
  scores.add(image_with({{band(0, 40), "Tumor"}, {band(40, 60), "Stroma"}}),
             std::array{found_as(0, band(10, 50)), found_as(1, band(50, 100))});
  EXPECT_DOUBLE_EQ(scores.to_json()["mIoU"], (30 / 50.0 + 10 / 20.0) / 2);
}

}  // namespace
}  // namespace pathvg::metrics
