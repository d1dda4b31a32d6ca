#include <numeric>

#include "pathvg/infer/predictor.h"
#include "support/tiny_runs.h"

namespace pathvg {
namespace {

using Pipeline = TinyRuns;

TEST_F(Pipeline, ConvertsTrainsAndEvaluates) {
  for (const std::string name : {"train", "val", "testA", "testB"}) {
    run_well({"jsonl2pth", "--input_jsonl", scratch / ("data/" + name + ".jsonl"), "--output_pth",
              scratch / ("split/" + name + ".pth"), "--image_base", "elsewhere"});
  }
  EXPECT_EQ(run_well(train("run", {"--split_root", scratch / "split"})).out, best("run") + "\n");
  EXPECT_THAT(names_in(scratch / "run"),
              ElementsAre(".pathvg-files", "checkpoint_best.safetensors", "checkpoint_last.safetensors", "config.json",
                          "events.out.tfevents.0.pathvg", "metrics.jsonl", "report.html", "train.log"));
  EXPECT_THAT(read_file(scratch / "run/train.log"), AllOf(HasSubstr("train.pth"), HasSubstr("step 4/4")));

  EXPECT_THAT(run_well(eval("run", {"--text_alone"})).out,
              AllOf(HasSubstr("Acc@0.50"), HasSubstr("testB, text alone")));
  const Json results = read_json(scratch / "run/eval_results/eval_results.json")["splits"];
  EXPECT_EQ(results["testB"]["count"], read_rows(scratch / "data/testB.jsonl").size());
  run_well({"pathvg", "eval", "--predictions", scratch / "run/eval_results/predictions_testB.jsonl", "--data_root",
            scratch / "data", "--test_split", "testB", "--output_dir", scratch / "again"});
  // A file of boxes has no checkpoint to give it thresholds.
  Json again = read_json(scratch / "again/eval_results.json")["splits"]["testB"];
  for (Json& text : again["by_text"]) text["threshold"] = results["testB"]["by_text"].front()["threshold"];
  EXPECT_EQ(again, results["testB"]);
}

TEST_F(Pipeline, BenchCountsTheWorkOfTheTasksAskedFor) {
  const Words bench{"pathvg", "bench", "--config", source_path("tests/support/tiny.json"), "--repeats", "1", "--json"};
  const Json tasks = Json::parse(run_well(bench + Words{"--data_root", scratch / "data"}).out)["tasks"];
  const auto work = [&](const char* task) { return tasks[task]["gflop_per_row"].get<double>(); };
  EXPECT_LT(work("query10"), work("query") / 2);
  EXPECT_GT(work("train"), 2 * work("eval"));
  EXPECT_EQ(Json::parse(run_well(bench + Words{"--tasks", "Query"}).out)["tasks"].size(), 1);
}

TEST_F(Pipeline, ANewDataRootBringsItsOwnTestSplits) {
  const std::string outside = scratch.write("outside.jsonl", read_file(scratch / "data/testA.jsonl"));
  run_well(train("run", {"--test_split", outside}));
  EXPECT_THAT(run_well(eval("run")).out, HasSubstr("outside"));
  EXPECT_THAT(run_well(eval("run", {"--data_root", scratch / "data"})).out, Not(HasSubstr("outside")));
}

TEST_F(Pipeline, TheResolvedConfigRepeatsTheRun) {
  run_well(train("run"));
  run_well({"pathvg", "train", "--config", scratch / "run/config.json", "--output_dir", scratch / "again"});
  expect_same_run("run", "again");
}

TEST_F(Pipeline, TheNumberOfLoadingThreadsChangesNothing) {
  run_well(train("none", {"--num_workers", "0"}));
  run_well(train("five", {"--num_workers", "5"}));
  EXPECT_EQ(read_file(scratch / "none/metrics.jsonl"), read_file(scratch / "five/metrics.jsonl"));
}

TEST_F(Pipeline, FineTuningTakesTheCheckpointsArchitectureAndWeights) {
  run_well(train("base", {"--model", "dense"}));
  run_well({"pathvg", "train", "--init_from", best("base"), "--data_root", scratch / "data", "--output_dir",
            scratch / "tuned", "--max_steps", "1", "--lr", "1e-9", "--lr_bert", "0", "--lr_vis_enc", "0", "--device",
            "cpu"});
  const auto locate = [&](const std::string& name) {
    return Predictor(best(name), {"cpu", "fp32"}).locate(scratch / "data/images/val_00000.jpg", "Gland").box;
  };
  EXPECT_GT(iou(locate("base"), locate("tuned")), 0.999);
  EXPECT_THAT(refusal(train("other", {"--init_from", best("base"), "--nheads", "4"})),
              HasSubstr("its nheads is 2, not 4"));
}

TEST_F(Pipeline, ABareSentenceGetsKnowledgeFromTheCheckpoint) {
  run_well(train("run", {"--model", "pknet"}));
  const Json row = read_rows(scratch / "data/train.jsonl")[0];
  const std::string sentence = row["knowledge"][0];
  const std::string term = sentence.substr(0, sentence.find(" - "));
  const auto found = Predictor(best("run"), {"cpu", "fp32"})
                         .predict(scratch / "data/images/val_00000.jpg", {{term}, {term, {sentence}}, {term, {""}}});
  EXPECT_NEAR(found[0].boxes[0].box.x1, found[1].boxes[0].box.x1, 1e-4);
  EXPECT_GT(std::abs(found[0].boxes[0].box.x1 - found[2].boxes[0].box.x1), 1e-3);

  const std::string bare =
      scratch.write("bare.jsonl", json_line({{"image", row["image"]}, {"bbox", row["bbox"]}, {"expression", term}}));
  EXPECT_THAT(run_well(eval("run", {"--test_split", bare})).err, HasSubstr("its glossary gave some to 1 of 1 rows"));
}

TEST_F(Pipeline, DenseGivesRankedBoxesAndAHeatMapAtAnySize) {
  run_well(train("run", {"--model", "dense", "--aug_window", "0.5"}));
  const Predictor predictor(best("run"), {.device = "cpu", .imsize = 128});
  const Prediction found = predictor.predict(scratch / "data/images/val_00000.jpg", {{"Gland"}}, 3)[0];
  ASSERT_EQ(found.boxes.size(), 3);
  EXPECT_TRUE(std::ranges::is_sorted(found.boxes, std::greater(), &ScoredBox::score));
  EXPECT_EQ(found.heat.cells, (Size{16, 16}));
  EXPECT_EQ(found.heat.extent, (Box{0, 0, 64, 64}));
  EXPECT_NEAR(std::accumulate(found.heat.shares.begin(), found.heat.shares.end(), 0.0), found.boxes[0].score, 1e-3);
}

TEST_F(Pipeline, PredictAgreesWithEval) {
  run_well(train("run"));
  run_well(eval("run"));
  const Json row = read_rows(scratch / "run/eval_results/predictions_testA.jsonl")[0];
  const Json knowledge = read_rows(scratch / "data/testA.jsonl")[0]["knowledge"];
  const std::string image = scratch / ("data/" + row["image"].get<std::string>());
  const Box box =
      Predictor(best("run"), {"cpu", "fp32"}).predict(image, {{row["expression"], knowledge}})[0].boxes[0].box;
  EXPECT_NEAR(box.x2, row["pred_box"][2].get<double>(), 1e-3);
  EXPECT_EQ(Json::parse(run_well({"pathvg", "predict", "--checkpoint", best("run"), "--image", image, "--text", "Gland",
                                  "--json"})
                            .out)["pred_box"]
                .size(),
            4);
}

TEST(Configs, AllAreValid) {
  for (const std::string& name : names_in(source_path("configs"))) {
    EXPECT_EQ(run({"pathvg", "fetch", "weights", "--config", source_path("configs/" + name), "--load_weights_path",
                   "none", "--text_encoder", "none", "--backbone", "resnet18"})
                  .err,
              "");
  }
}

TEST(Configs, ThePublishedOnesTakeTheFirstExpression) {
  const Scratch scratch;
  run_well({"pathvg", "synth", "--output_dir", scratch / "data", "--train_images", "2", "--test_images", "1",
            "--image_size", "64"});
  for (const std::string& parent :
       {source_path("configs/PKNet_R50_pathology2.json"), scratch.write("a.py", "lr = 1e-4")}) {
    Words command{"pathvg",      "train",          "--config",     parent,
                  "--data_root", scratch / "data", "--output_dir", scratch / fs::path(parent).stem()};
    for (const Json tiny = read_json(source_path("tests/support/tiny.json")); const auto& [key, value] : tiny.items())
      command = command + Words{"--" + key, value.is_string() ? value.get<std::string>() : value.dump()};
    run_well(command);
    EXPECT_EQ(read_json(scratch / (fs::path(parent).stem() / "config.json"))["aug_expression"], false) << parent;
  }
}

}  // namespace
}  // namespace pathvg
