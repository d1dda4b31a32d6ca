#include "data/metrics/detection.h"

#include "data/metrics/region_scores.h"
#include "support/files.h"

namespace pathvg::metrics {
namespace {

Box square(double x) { return {x, 0, x + 10, 10}; }

datasets::Annotation row(const std::string& image, const std::string& text, Box box = {}) {
  datasets::Annotation made;
  made.image = image;
  made.box = box;
  made.expressions = {text};
  return made;
}

TEST(Matching, ATargetIsFoundOnceAndByTheBestBox) {
  const std::vector<ScoredBox> found{{square(2), 0.9}, {square(0), 0.8}, {square(24), 0.7}};
  const std::vector<Match> matches = match_boxes(found, std::vector{square(0), square(20)}, 0.5);
  ASSERT_EQ(matches.size(), 3);
  EXPECT_TRUE(matches[0].is_hit);
  EXPECT_FALSE(matches[1].is_hit);
  EXPECT_FALSE(matches[2].is_hit);  // Its IoU is 6 / 14.
}

TEST(Ranking, GivesCocosAveragePrecisionAndTheCountsAtAThreshold) {
  const Ranking ranking({{0.3, true}, {0.9, true}, {0.6, false}}, 4);
  // Precision is 1 at the 26 recalls from 0 to 0.25, and 2/3 at the 25 from there to 0.5.
  EXPECT_NEAR(ranking.average_precision(), (26 + 25 * 2.0 / 3) / 101, 1e-12);
  EXPECT_EQ(ranking.at(0.6).precision(), 0.5);
  EXPECT_EQ(ranking.at(0.6).recall(), 0.25);
  EXPECT_EQ(ranking.at(0.95).f1(), 0);
}

TEST(Ranking, PutsTheThresholdInTheMiddleOfTheGap) {
  EXPECT_NEAR(Ranking({{0.9, true}, {0.8, true}, {0.2, false}}, 2).best_threshold(), 0.5, 0.011);
}

TEST(Froc, AveragesTheSensitivityAtSixRatesOfFalseRegions) {
  const Ranking ranking({{0.9, true}, {0.8, false}, {0.7, true}, {0.6, false}, {0.5, false}, {0.4, true}}, 4);
  EXPECT_EQ(froc_curve(ranking).back().false_positives, 3);
  EXPECT_NEAR(RegionScores{.slides = 1}.froc_score(ranking), (1 + 1 + 2 + 2 + 3 + 3) / 4.0 / 6, 1e-12);
}

TEST(DetectionScores, CountBoxesOnImagesWithoutTheTextOnlyWhereTheSplitSaysThatItIsAbsent) {
  datasets::Split split{
      "s", "s", {row("a", "Cell", square(0)), row("a", "cell.", square(20)), row("b", "Fat", square(0))}};
  const auto score_cells = [&] {
    const datasets::Questions questions(split);
    const Answers answers(questions.asked.rows.size(), {{square(0), 0.9}, {square(20), 0.8}});
    return DetectionScores(questions, answers, [](const std::string&) { return 0.5; }).by_text.at(0);
  };
  EXPECT_EQ(score_cells().counts.precision(), 1);
  EXPECT_EQ(score_cells().counts.targets, 2);
  split.rows.push_back(row("c", "Cell"));
  EXPECT_EQ(score_cells().counts.precision(), 0.5);
  split.exhaustive = true;
  EXPECT_EQ(score_cells().images, 3);
  EXPECT_NEAR(score_cells().count_error, 4.0 / 3, 1e-12);
}

TEST(Thresholds, ARareTextTakesTheSharedOne) {
  datasets::Split split{"s", "s", {row("rare", "Fat", square(0))}};
  for (int image = 0; image < 10; ++image) split.rows.push_back(row(std::to_string(image), "Cell", square(0)));
  const datasets::Questions questions(split);
  const text::Thresholds fitted =
      fit_thresholds(questions, Answers(questions.asked.rows.size(), {{square(0), 0.8}, {square(50), 0.4}}));

  const text::Threshold cell = fitted.find("CELL.").value_or(text::Threshold());
  EXPECT_NEAR(cell.value, 0.6, 0.011);
  EXPECT_EQ(cell.precision, 1);
  EXPECT_EQ(cell.targets, 10);
  const text::Threshold fat = fitted.find("Fat").value_or(text::Threshold());
  EXPECT_EQ(fat.value, fitted.shared.value_or(text::Threshold()).value);
  EXPECT_EQ(fat.targets, 1);
}

}  // namespace
}  // namespace pathvg::metrics
