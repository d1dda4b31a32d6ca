#include "support/tiny_runs.h"

namespace pathvg {
namespace {

using Everyday = TinyRuns;

TEST_F(Everyday, ImportKeepsAPatientInOneSplit) {
  std::string table = "image,x,y,w,h,label\n";
  for (int image = 0; image < 8; ++image) table += "train_0000" + std::to_string(image) + ".jpg,1,2,30,30,Gland\n";
  for (int image = 0; image < 3; ++image) table += "testA_0000" + std::to_string(image) + ".jpg,1,2,30,30,Gland\n";
  const Words import{"pathvg",          "import",
                     "--csv",           scratch.write("a.csv", table),
                     "--image_base",    scratch / "data/images",
                     "--group_pattern", R"((\d)\.jpg)",
                     "--output_dir",    scratch / "set"};
  run_well(import);
  std::map<std::string, std::string> split_of;
  for (const std::string name : {"train", "val", "test"}) {
    for (const Json& row : read_rows(scratch / ("set/" + name + ".jsonl")))
      EXPECT_EQ(split_of.emplace(row["group"], name).first->second, name);
  }
  EXPECT_EQ(split_of.size(), 8);
  run_well(train("run", {"--data_root", scratch / "set"}));
  EXPECT_THAT(refusal(import), HasSubstr("exists"));
}

TEST_F(Everyday, CheckFindsEachKindOfFault) {
  const auto row = [](const char* image, int x, const std::string& text, int width = 64) {
    return json_line(
        {{"image", image}, {"bbox", {x, 0, x + 9, 9}}, {"expression", text}, {"width", width}, {"height", 64}});
  };
  scratch.write("data/images/broken.jpg", "no image");
  scratch.write("data/testA.jsonl", row("testA_00000.jpg", 0, "Gland") + row("testA_00000.jpg", 30, "Gland") +
                                        row("absent.jpg", 0, "Gland") + row("broken.jpg", 0, "Gland") + "{}\n" +
                                        row("train_00000.jpg", 0, "Gland") + row("testA_00001.jpg", 0, "Gland", 99) +
                                        row("testA_00002.jpg", 60, std::string(50, '.')) +
                                        row("val_00000.jpg", 0, "a"));
  const Outcome outcome = run({"pathvg", "check", "--data_root", scratch / "data", "--text_encoder", "none", "--json"});
  EXPECT_EQ(outcome.status, 2);
  const Json facts = Json::parse(outcome.out)["splits"]["testA"];
  EXPECT_EQ(facts["ambiguous_groups"], 1);
  EXPECT_EQ(facts["ceiling"], 7.0 / 8);
  for (const char* key :
       {"bad_rows", "missing_images", "unreadable_images", "wrong_sizes", "boxes_overhanging", "truncated_texts"})
    EXPECT_EQ(facts["findings"][key].size(), 1) << key;
  EXPECT_EQ(facts["findings"]["shared_images"].size(), 2);
  run_well({"pathvg", "check", "--data_root", scratch / "data", "--text_encoder", "none", "--test_split", "testB"});
}

TEST_F(Everyday, PredictTakesAFolderOrQueriesAndSurvivesABadImage) {
  run_well(train("run"));
  const Words predict{"pathvg", "predict", "--checkpoint", best("run"), "--device", "cpu", "--precision", "fp32"};
  scratch.write("tiles/a.JPG", read_file(scratch / "data/images/val_00000.jpg"));
  scratch.write("tiles/b.jpg", "no image");
  EXPECT_THAT(refusal(predict + Words{"--image", scratch / "tiles", "--text", "Gland", "--text", "Vessel",
                                      "--output_dir", scratch / "out"}),
              HasSubstr("1 of 2 images got no answer"));
  const std::vector<Json> answers = read_rows(scratch / "out/predictions.jsonl");
  ASSERT_EQ(answers.size(), 2);
  for (const char* key : {"overlay", "heat_map"})
    EXPECT_TRUE(fs::exists(scratch / ("out/" + answers[1][key].get<std::string>())));
  const std::string queries = scratch.write("data/queries.jsonl", R"({"image": "absent.jpg", "text": "Vessel"}
    {"image": "elsewhere/val_00000.jpg", "text": "Vessel"})");
  const Outcome outcome = run(predict + Words{"--queries", queries, "--json"});
  EXPECT_EQ(outcome.status, 2);
  const Json answer = Json::parse(outcome.out);
  EXPECT_NEAR(answer["pred_box"][0].get<double>(), answers[1]["pred_box"][0].get<double>(), 1e-3);
}

TEST_F(Everyday, AnExportGivesTheSameResultsWithoutTheTrainingStateOrPaths) {
  run_well(train("run", {"--val_split", "none"}));
  const std::string exported = scratch / "out/model.safetensors";
  run_well({"pathvg", "export", "--checkpoint", last("run"), "--output", exported});
  EXPECT_THAT(read_file(exported), AllOf(Not(HasSubstr("training.")), Not(HasSubstr(scratch.path()))));
  EXPECT_EQ(run_well(eval("run", {"--checkpoint", exported, "--data_root", scratch / "data"})).out,
            run_well(eval("run")).out);
  EXPECT_THAT(refusal(Words{"pathvg", "export", "--checkpoint", best("run"), "--output", scratch / "a.pth"}),
              HasSubstr("released"));
}

TEST_F(Everyday, ReportsHoldTheirPicturesAndKeepTextAsText) {
  std::string rows;
  for (Json row : read_rows(scratch / "data/train.jsonl")) {
    row["expression"] = "<script>alert(\"x\")</script>";
    rows += json_line(row);
  }
  const std::string split = scratch.write("data/train.jsonl", rows);
  run_well(train("run"));
  run_well(eval("run", {"--test_split", split, "--output_dir", scratch / "run"}));
  for (const char* page : {"run/report.html", "run/eval_report.html"}) {
    EXPECT_THAT(read_file(scratch / page),
                AllOf(HasSubstr("&#60;script&#62;alert(&#34;x"), HasSubstr("data:image/jpeg"),
                      Not(HasSubstr("<script")), Not(HasSubstr("\"http"))));
  }
}

TEST_F(Everyday, CompareGivesThePairedDifference) {
  std::string perfect;
  std::string useless;
  for (const Json& row : read_rows(scratch / "data/testA.jsonl")) {
    perfect += json_line({{"pred_box", row["bbox"]}});
    useless += json_line({{"pred_box", {0, 0, 1, 1}}});
  }
  run_well({"pathvg", "eval", "--predictions", scratch.write("a.jsonl", useless), "--compare",
            scratch.write("b.jsonl", perfect), "--data_root", scratch / "data", "--test_split", "testA", "--output_dir",
            scratch / "out"});
  EXPECT_EQ(read_json(scratch / "out/eval_results.json")["comparison"]["testA"]["Acc@0.50"],
            (Json{{"difference", -1}, {"interval", {-1, -1}}}));
}

TEST_F(Everyday, OnePatientsIntervalComesFromItsImagesWithAWarning) {
  std::string rows;
  for (int i = 0; i < 8; ++i) {
    rows += json_line({{"image", std::to_string(i)},
                       {"group", "P1"},
                       {"expression", "Gland"},
                       {"bbox", {0, 0, 9, 9}},
                       {"pred_box", {0, 0, 9, i % 2 == 0 ? 9 : 1}}});
  }
  const std::string file = scratch.write("one.jsonl", rows);
  const Outcome outcome = run_well({"pathvg", "eval", "--predictions", file, "--test_split", file});
  EXPECT_THAT(outcome.out, HasSubstr("12.5 to 87.5"));
  EXPECT_THAT(outcome.err, HasSubstr("too narrow"));
}

TEST_F(Everyday, TheReleasedToolsConfigsAndFlagsLoad) {
  Words command{"pathvg",
                "train",
                "--data_root",
                scratch / "data",
                "--output_dir",
                scratch / "run",
                "--world_size",
                "2",
                "--checkpoint_latest",
                "--checkpoint_best",
                "--lr_drop",
                "7",
                "--config",
                scratch / "a.py"};
  std::string config = "model_config = dict(decoder=dict(type='VisualDenstanglingPrototype', query_dim=256))\n";
  for (const Json tiny = read_json(source_path("tests/support/tiny.json")); const auto& [key, value] : tiny.items())
    config += key + " = " + json_line(value);
  scratch.write("a.py", config + "lr_drop = 3\nbert_output_dim = 768\n");
  run_well(command);
  EXPECT_EQ(read_json(scratch / "run/config.json")["lr_drop"], 7);
  scratch.write("a.py", "model_config = dict(decoder=dict(num_extra_layers=2))");
  EXPECT_THAT(refusal(command), HasSubstr("model_config.decoder.num_extra_layers is 2"));
}

TEST_F(Everyday, CheckCountsSeveralExpressionsAndThoseInAnUnknownLanguage) {
  scratch.write("data/testA.jsonl",
                json_line({{"image", "testA_00000.jpg"}, {"bbox", {0, 0, 9, 9}}, {"expression", {"Gland", "腺体"}}}));
  const Outcome outcome =
      run_well({"pathvg", "check", "--data_root", scratch / "data", "--text_encoder", "none", "--json"});
  const Json facts = Json::parse(outcome.out)["splits"]["testA"];
  EXPECT_EQ(facts["rows_with_several_expressions"], 1);
  EXPECT_EQ(facts["findings"]["unknown_texts"], Json::array({scratch / "data/testA.jsonl:1: expression 2"}));
}

TEST_F(Everyday, CheckpointTakesAFileOrARunsFolderAndSoDoesTheReleasedEvalsResume) {
  run_well(train("run", {"--model", "dense", "--aug_window", "0.3"}));
  const std::string image = scratch / "data/images/val_00000.jpg";
  const Words predict{"pathvg", "predict", "--image", image, "--text", "Gland", "--device", "cpu"};
  const std::string boxes = run_well(predict + Words{"--checkpoint", best("run")}).out;
  for (const std::string& model : {best("run"), scratch / "run"})
    EXPECT_EQ(run_well(predict + Words{"--checkpoint", model}).out, boxes);
  for (const Words& command :
       {Words{"eval", "--device", "cpu"},
        {"search", "--slide", image, "--text", "Gland", "--tile_size", "64", "--output_dir", scratch / "found"},
        {"export", "--output", scratch / "a.safetensors"},
        {"bench", "--tasks", "query", "--repeats", "1", "--data_root", scratch / "data"}}) {
    run_well(Words{"pathvg"} + command + Words{"--checkpoint", scratch / "run"});
    EXPECT_THAT(run_well({"pathvg", command[0], "--help"}).out, HasSubstr("--checkpoint"));
  }
  run_well({"pathvg", "eval", "--resume", best("run"), "--device", "cpu"});
  EXPECT_TRUE(fs::exists(scratch / "run/eval_results/eval_results.json"));
  EXPECT_THAT(run_well({"pathvg", "train", "--resume", scratch / "run", "--max_steps", "5"}).err,
              HasSubstr("after step 4"));
  EXPECT_THAT(refusal(predict + Words{"--checkpoint", scratch / "data"}), HasSubstr("a run's folder"));
}

}  // namespace
}  // namespace pathvg
