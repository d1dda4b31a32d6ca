#include "data/metrics/metrics.h"

#include "base/geometry/box_json.h"
#include "data/metrics/prediction_files.h"
#include "support/files.h"

namespace pathvg {
namespace {

datasets::Split split_of(const std::vector<std::pair<std::string, Box>>& rows) {
  datasets::Split split;
  for (const auto& [text, box] : rows) {
    const size_t id = split.rows.size();
    split.rows.push_back(datasets::parse_annotation(
        {{"image", "x/" + text}, {"bbox", box_to_json(box)}, {"expression", text}, {"bbox_id", id}}));
  }
  return split;
}

TEST(Metrics, AHitIsStrictlyAboveTheThreshold) {
  const Box box{0, 0, 10, 10};
  const Json values =
      metrics::Metrics(split_of({{"a", box}, {"b", box}}), std::vector<ScoredBox>{{{0, 0, 10, 5}}, {{0, 0, 10, 7}}})
          .to_json();
  EXPECT_EQ(values["count"], 2);
  EXPECT_EQ(values["Acc@0.50"], 0.5);
  EXPECT_EQ(values["Acc@0.65"], 0.5);
  EXPECT_EQ(values["Acc@0.70"], 0);
  EXPECT_DOUBLE_EQ(values["Mean_iou"], 0.6);
}

TEST(Metrics, TheTextAloneGivesTheMedianBox) {
  const datasets::Split train = split_of({{"a", {0, 0, 2, 2}}, {"a", {2, 2, 6, 6}}, {"b", {50, 50, 60, 60}}});
  const auto boxes = metrics::predict_from_text_alone(train, split_of({{"a", {0, 0, 1, 1}}, {"new", {0, 0, 1, 1}}}));
  EXPECT_EQ(boxes[0].box, (Box{1, 1, 4, 4}));
  EXPECT_EQ(boxes[1].box, (Box{2, 2, 6, 6}));
}

TEST(PredictionFiles, MatchByKeyOrByOrder) {
  const Scratch scratch;
  const std::vector splits{split_of({{"a", {0, 0, 1, 1}}, {"b", {0, 0, 1, 1}}})};
  const auto first_side = [&](const std::string& lines) {
    return metrics::read_predictions(scratch.write("p.jsonl", lines), splits)[0][0].box.x2;
  };
  const std::string a = "{\"image\": \"a\", \"bbox_id\": 0.0, \"pred_box\": [0, 0, 1, 1]}\n";
  const std::string b = "{\"image\": \"b\", \"bbox_id\": \"1\", \"pred_box\": [0, 0, 2, 2]}\n";
  const std::string bare = "{\"pred_box\": [0, 0, 3, 3]}\n";
  EXPECT_EQ(first_side(b + a), 1);
  EXPECT_EQ(first_side(bare + bare), 3);
  EXPECT_THAT(refusal([&] { first_side(a); }), HasSubstr("no prediction for 1 rows"));
  EXPECT_THAT(refusal([&] { first_side(a + a + b); }), HasSubstr("second prediction"));
  EXPECT_THAT(refusal([&] { first_side(bare); }), HasSubstr("1 predictions for 2 rows"));
  const std::string says_b = "{\"expression\": \" B.\", \"pred_box\": [0, 0, 4, 4]}\n";
  EXPECT_EQ(first_side(bare + says_b), 3);
  EXPECT_THAT(refusal([&] { first_side(says_b + bare); }), HasSubstr("keep the split's order"));
  EXPECT_THAT(refusal([&] { first_side(b + bare); }), HasSubstr("keep the split's order"));
}

}  // namespace
}  // namespace pathvg
