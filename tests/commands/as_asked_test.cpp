// Training and scoring do what was asked, on any number of ranks and after any restart.
#include <set>

#include "support/tiny_runs.h"

namespace pathvg {
namespace {

class AsAsked : public TinyRuns {
 protected:
  void rewrite(const std::string& split, const std::function<void(Json&, size_t)>& change) const {
    std::string lines;
    for (size_t index = 0; Json& row : read_rows(scratch / ("data/" + split + ".jsonl"))) {
      change(row, index++);
      lines += json_line(row);
    }
    scratch.write("data/" + split + ".jsonl", lines);
  }
};

TEST_F(AsAsked, EvalAndPredictAgreeWhereOnlySomeRowsHaveKnowledge) {
  run_well(train("run"));
  rewrite("testA", [](Json& row, size_t index) {
    if (index % 3 > 0) row["knowledge"] = index % 3 == 1 ? Json::array() : Json{"", ""};
  });
  run_well(eval("run", {"--test_split", "testA"}));
  run_well({"pathvg", "predict", "--checkpoint", scratch / "run", "--device", "cpu", "--precision", "fp32", "--queries",
            scratch / "data/testA.jsonl", "--output_dir", scratch / "answers"});
  const std::vector<Json> scored = read_rows(scratch / "run/eval_results/predictions_testA.jsonl");
  const std::vector<Json> asked = read_rows(scratch / "answers/predictions.jsonl");
  ASSERT_EQ(scored.size(), asked.size());
  for (size_t row = 0; row < scored.size(); ++row)
    EXPECT_NEAR(scored[row]["pred_box"][0], asked[row]["pred_box"][0], 1e-3);
}

TEST_F(AsAsked, TheTextAloneKnowsTheSizesOfTrainingImagesThatTheRowsDoNotGive) {
  run_well(train("run"));
  run_well({"pathvg", "synth", "--output_dir", scratch / "large", "--train_images", "1", "--test_images", "1",
            "--image_size", "128"});
  scratch.write("data/train.jsonl", json_line({{"image", scratch / "large/images/train_00000.jpg"},
                                               {"bbox", {64, 64, 128, 128}},
                                               {"expression", "Gland"}}));
  scratch.write("data/testA.jsonl",
                json_line({{"image", "testA_00000.jpg"}, {"bbox", {32, 32, 64, 64}}, {"expression", "Gland"}}));
  run_well(eval("run", {"--test_split", "testA", "--text_alone"}));
  EXPECT_EQ(read_json(scratch / "run/eval_results/eval_results.json")["text_alone"]["testA"]["Acc@0.50"], 1);
  fs::remove(scratch / "data/train.jsonl");
  // The missing split is noticed before the model is opened.
  EXPECT_THAT(refusal(eval("run", {"--text_alone", "--imsize", "128"})), HasSubstr("no split train"));
}

TEST_F(AsAsked, WrongStatedSizesScoreAlikeOnOneRankAndTwo) {
  run_well(train("run"));
  rewrite("testA", [](Json& row, size_t /*index*/) { row["width"] = row["height"] = 2; });
  EXPECT_EQ(run_well(eval("run", {"--test_split", "testA", "--nproc_per_node", "2"})).out,
            run_well(eval("run", {"--test_split", "testA"})).out);

  // Now the boxes may as well have been drawn on a larger copy.
  rewrite("testA", [](Json& row, size_t /*index*/) { row["width"] = row["height"] = 128; });
  EXPECT_THAT(refusal(eval("run", {"--test_split", "testA"})), HasSubstr("resized copy"));
}

TEST_F(AsAsked, PatientsOfTheTrainingSplitAreScoredApart) {
  rewrite("train", [](Json& row, size_t /*index*/) { row["group"] = "TCGA-AA-0001-01Z"; });
  rewrite("testA", [](Json& row, size_t index) { row["group"] = index < 4 ? "tcga-aa-0001" : "TCGA-AA-0002"; });
  run_well(train("run", {"--val_split", "none"}));
  run_well(eval("run", {"--test_split", "testA"}));
  EXPECT_EQ(
      read_json(scratch / "run/eval_results/eval_results.json")["by"]["patient_in_training"]["testA"]["yes"]["count"],
      4);
}

TEST_F(AsAsked, AResumedRunKeepsItsBatchAndPrecisionButNotItsProcesses) {
  run_well(train("run", {"--nproc_per_node", "2", "--precision", "auto"}));
  EXPECT_THAT(read_json(scratch / "run/config.json")["precision"].get<std::string>(), testing::AnyOf("fp32", "bf16"));
  run_well({"pathvg", "train", "--resume", scratch / "run", "--max_steps", "5"});
  const Json config = read_json(scratch / "run/config.json");
  EXPECT_EQ(config["nproc_per_node"], 1);
  EXPECT_EQ(config["accumulate"], 2);
  run_well(train("plain", {"--max_steps", "1"}));
  run_well(train("plain", {"--max_steps", "2", "--precision", "tf32"}));
  EXPECT_EQ(read_json(scratch / "plain/config.json")["precision"], "fp32");
  for (const std::string precision : {"fp32", "bf16"}) {
    run_well(train(precision, {"--precision", precision, "--max_steps", "1"}));
    EXPECT_THAT(run_well(train(precision, {"--precision", "auto", "--max_steps", "2"})).err,
                HasSubstr("precision " + precision));
  }
}

TEST_F(AsAsked, TheSeedDoesNotChangeWhichRowsAreHeldOut) {
  fs::remove(scratch / "data/val.jsonl");
  std::set<std::string> fingerprints;
  for (const std::string seed : {"1", "2", "3"}) {
    run_well(train(seed, {"--seed", seed, "--max_steps", "1"}));
    const std::string checkpoint = read_file(last(seed));
    fingerprints.insert(checkpoint.substr(checkpoint.find(R"(\"rows\":)"), 50));
  }
  EXPECT_EQ(fingerprints.size(), 1);
}

TEST_F(AsAsked, SettingsThatOnlyLookAlikeAreRefused) {
  run_well(train("run", {"--model", "pknet"}));
  EXPECT_THAT(refusal(eval("run", {"--max_query_len", "8", "--knowledge_segments", "2"})),
              HasSubstr("learned positions"));
  EXPECT_THAT(refusal(train("other", {"--num_queries=-1"})), HasSubstr("num_queries"));
}

}  // namespace
}  // namespace pathvg
