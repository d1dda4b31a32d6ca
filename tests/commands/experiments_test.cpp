// Folds, breakdowns, time limits, curves and comparisons, through the program.

#include <nlohmann/json.hpp>

#include <csignal>
#include <map>
#include <set>

#include "base/core/strings.h"
#include "ml/tensors/safetensors.h"
#include "support/tiny_runs.h"

namespace pathvg {
namespace {

class Experiments : public TinyRuns {
 protected:
  /// Rewrites a split, with `change(row, number of its image)` applied to each row.
  void edit_split(const std::string& name, const std::function<void(Json&, int)>& change) const {
    std::string text;
    for (Json row : read_rows(scratch / ("data/" + name + ".jsonl"))) {
      const std::string image = row["image"];
      change(row, std::stoi(image.substr(image.find('_') + 1)));
      text += json_line(row);
    }
    scratch.write("data/" + name + ".jsonl", text);
  }

  [[nodiscard]] Json state_of(const std::string& name) const {
    return Json::parse(tensors::read_safetensors(last(name)).metadata.at("pathvg.training"));
  }
};

TEST_F(Experiments, FoldsKeepPatientsWholeAndScoreEachRowOnce) {
  edit_split("train", [](Json& row, int image) { row["group"] = image / 2; });
  const size_t all_rows = read_rows(scratch / "data/train.jsonl").size();
  std::map<int, std::set<std::string>> folds_of_patient;
  size_t scored = 0;
  Words compare{"pathvg", "compare", "--json"};
  for (const std::string fold : {"0", "1", "2"}) {
    const std::string log = run_well(train("cv" + fold, {"--folds", "3", "--fold", fold, "--seed", fold})).err;
    run_well(eval("cv" + fold));
    const std::vector<Json> rows = read_rows(scratch / ("cv" + fold + "/eval_results/predictions_fold.jsonl"));
    EXPECT_THAT(log, HasSubstr("\n" + std::to_string(all_rows - rows.size()) + " rows in global batches"));
    for (const Json& row : rows)
      folds_of_patient[std::stoi(row["image"].get<std::string>().substr(13)) / 2].insert(fold);
    scored += rows.size();
    compare.push_back(scratch / ("cv" + fold));
  }
  EXPECT_EQ(scored, all_rows);
  EXPECT_THAT(folds_of_patient,
              AllOf(testing::SizeIs(4), testing::Each(testing::Pair(testing::_, testing::SizeIs(1)))));
  const Json figure = Json::parse(run_well(compare).out)["scores"][0];
  EXPECT_THAT((std::vector<Json>{figure["recipe"], figure["split"], figure["runs"]}), ElementsAre("cv", "fold", 3));

  EXPECT_THAT(refusal(train("cv0", {"--folds", "3", "--fold", "1", "--seed", "0"})), HasSubstr("fold was 0"));
  EXPECT_THAT(refusal(train("other", {"--folds", "3", "--fold", "3"})), HasSubstr("from 0 to 2"));
  EXPECT_THAT(refusal(train("other", {"--folds", "5"})), HasSubstr("only 4 patients"));
  EXPECT_THAT(refusal(train("other", {"--fold", "1"})), HasSubstr("--fold needs --folds"));
  EXPECT_THAT(refusal(eval("cv0", {"--fold", "1"})), HasSubstr("left out fold 0"));
  EXPECT_THAT(refusal(train("tuned", {"--folds", "3", "--fold", "1", "--init_from", best("cv0")})),
              HasSubstr("has learnt from the rows of fold 1"));
  run_well(train("plain"));
  EXPECT_THAT(refusal(eval("plain", {"--folds", "3"})), HasSubstr("had no --folds"));
  compare.pop_back();
  EXPECT_THAT(run_well(compare).err, HasSubstr("only 2 of its 3 folds"));
  edit_split("train", [](Json& row, int image) { row["group"] = image % 4; });
  EXPECT_THAT(refusal(eval("cv0")), HasSubstr("has changed since the run"));
}

TEST_F(Experiments, EvalBreaksScoresDownByAnyKey) {
  edit_split("train", [](Json& row, int image) {
    const std::vector<Json> spellings{10, 10.0, " 10", 9};
    if (image < 4) row["Power"] = spellings[image];
    row["pred_box"] = image == 3 ? row["bbox"] : Json{0, 0, 1, 1};
  });
  const Words command{"pathvg",       "eval",           "--predictions", scratch / "data/train.jsonl",
                      "--data_root",  scratch / "data", "--test_split",  "train",
                      "--output_dir", scratch / "out"};
  EXPECT_THAT(run_well(command + Words{"--by", "power", "--by", "image"}).out, HasSubstr("train by power"));
  const Json by = read_json(scratch / "out/eval_results.json")["by"];
  Words values;
  size_t rows = 0;
  for (const auto& [value, scores] : by["power"]["train"].items()) {
    values.push_back(value);
    rows += scores["count"].get<size_t>();
    EXPECT_EQ(scores["Acc@0.50"], value == "9" ? 1 : 0);
  }
  EXPECT_THAT(values, ElementsAre("9", "10", "(no power)"));
  EXPECT_EQ(rows, read_rows(scratch / "data/train.jsonl").size());
  EXPECT_EQ(by["image"]["train"].size(), 8);
  EXPECT_THAT(read_file(scratch / "out/report.html"), HasSubstr("(no power)"));
  EXPECT_THAT(refusal(command + Words{"--by", "organ"}), AllOf(HasSubstr("\"organ\""), HasSubstr("Power")));
}

TEST_F(Experiments, AShortRunGetsAWholeCurve) {
  run_well(train("run", {"--log_every", "0", "--max_steps", "7"}));
  EXPECT_EQ(read_rows(scratch / "run/metrics.jsonl").size(), 7);
}

TEST_F(Experiments, ATimeLimitEndsTheScheduleOnEveryRank) {
  const Words flags{"--max_steps", "0", "--max_minutes", "0.03", "--schedule", "cosine", "--nproc_per_node", "2"};
  run_well(train("run", flags));
  const Json state = state_of("run");
  const Json last_row = read_rows(scratch / "run/metrics.jsonl").back();
  EXPECT_EQ(state["step"], state["total_steps"]);
  EXPECT_EQ(state["step"], last_row["step"]);
  EXPECT_TRUE(last_row.contains("val"));
  run_well(train("run", flags));
  EXPECT_EQ(state_of("run"), state);
  run_well(train("run", flags + Words{"--max_minutes", "0.06"}));
  EXPECT_GT(state_of("run")["step"], state["step"]);
}

TEST_F(Experiments, ATimeLimitBringsTheThawForward) {
  run_well(
      train("run", {"--max_steps", "0", "--epochs", "900000", "--freeze_epochs", "100000", "--max_minutes", "0.03"}));
  EXPECT_LE(state_of("run")["thaw_step"], state_of("run")["step"]);
}

TEST_F(Experiments, AStartedRunCanBeShortened) {
  const Words flags{"--schedule", "cosine", "--log_every", "1"};
  Process process(train("run", flags + Words{"--max_steps", "100000"}));
  process.await("step 3/");
  process.signal(SIGINT);
  process.finish();
  const int made = state_of("run")["step"];
  EXPECT_THAT(refusal(train("run", flags + Words{"--max_steps", std::to_string(made - 1)})),
              HasSubstr("at the earliest"));
  run_well(train("run", flags + Words{"--max_steps", std::to_string(made + 20)}));
  const Json last_row = read_rows(scratch / "run/metrics.jsonl").back();
  EXPECT_EQ(last_row["step"], made + 20);
  EXPECT_TRUE(last_row.contains("val"));
  EXPECT_LT(last_row["lr"], 1e-5);
}

TEST_F(Experiments, TheEventFileIsMendedRebuiltOrLeftAlone) {
  const std::string name = "run/events.out.tfevents.0.pathvg";
  run_well(train("run"));
  const std::string whole = read_file(scratch / name);
  EXPECT_THAT(whole, AllOf(HasSubstr("train/loss"), HasSubstr("val/Acc@0.50")));
  scratch.write(name, whole + whole.substr(0, 20));
  run_well(train("run", {"--max_steps", "5"}));
  EXPECT_THAT(read_file(scratch / name),
              AllOf(testing::StartsWith(whole), Not(HasSubstr(whole + whole.substr(0, 20)))));
  fs::remove(scratch / name);
  run_well(train("run", {"--max_steps", "5"}));
  EXPECT_THAT(read_file(scratch / name), HasSubstr("train/loss"));
  scratch.write(name, "My own file, which is longer than an empty record.");
  EXPECT_THAT(refusal(train("run", {"--max_steps", "6"})), HasSubstr("move it away"));
}

TEST_F(Experiments, CompareGroupsByWhatIsLearntAndNamesWhatIsMissing) {
  run_well(train("a1", {"--seed", "1"}));
  run_well(train("a2", {"--seed", "2", "--batch_size", "2", "--accumulate", "2", "--num_workers", "0"}));
  run_well(train("long", {"--seed", "1", "--max_steps", "5"}));
  const Words compare{"pathvg", "compare", scratch / "a1/", scratch / "long", best("a2")};
  EXPECT_THAT(refusal(compare), HasSubstr("run pathvg eval --checkpoint"));
  for (const char* name : {"a1", "a2", "long"}) run_well(eval(name));
  const Json recipes = Json::parse(run_well(compare + Words{"--json"}).out)["recipes"];
  ASSERT_EQ(recipes.size(), 2);
  EXPECT_EQ(recipes[0]["runs"].size(), 2);
  EXPECT_EQ(recipes[1]["settings"], (Json{{"max_steps", 5}}));
  EXPECT_EQ(split(trim(run_well(compare + Words{"--format", "CSV"}).out), '\n').size(), 1 + 2 * 2 * 3);
  run_well(eval("a1", {"--max_query_len", "5"}));
  EXPECT_THAT(run_well(compare).err, AllOf(HasSubstr("was evaluated as"), HasSubstr("a fold: 1 of")));
  EXPECT_THAT(refusal({"pathvg", "compare", scratch / "data"}), HasSubstr("not the folder of a training run"));
  scratch.write("long/eval_results/eval_results.json", "[]");
  EXPECT_THAT(refusal(compare), HasSubstr("does not hold the results"));
}

}  // namespace
}  // namespace pathvg
