// report train, report write and score --reports, on generated features.

#include <ATen/ops/tensor.h>
#include <nlohmann/json.hpp>

#include <csignal>

#include "apps/reports/feature_kind.h"
#include "apps/reports/report_files.h"
#include "base/core/random.h"
#include "ml/tiles/feature_file.h"
#include "support/process.h"
#include "support/server.h"
#include "support/tiny_encoders.h"

namespace pathvg {
namespace {

class SlideReports : public testing::Test {
 protected:
  /// Channel 0 tells the organ on every tile. Channel 1 marks a carcinoma on tile `number % 6`, and channel 2 its
  /// grade.
  std::string write_slide(const std::string& folder, int number, int tile_count = 6, double shift = 0) {
    Random random(1, Stream::synthesis, number);
    const bool is_lung = number % 2 == 0;
    const int grade = number / 2 % 3;
    std::vector<slide::Tile> tiles;
    std::vector<float> values;
    for (int tile = 0; tile < tile_count; ++tile) {
      tiles.push_back({.window = {100 * tile, 0, 100, 100}});
      const double lesion = grade > 0 && tile == number % 5 ? 3 : 0;
      for (const double value : {is_lung ? 1.0 : -1.0, lesion, grade == 1 ? lesion : -lesion, shift})
        values.push_back(static_cast<float>(value + random.uniform(-0.3, 0.3)));
    }
    make_folder(scratch / folder);
    const std::string name = "s" + std::to_string(number);
    tiles::FeatureFileHeader header;
    header.slide_file = name + ".svs";
    header.tile_size = header.side = 100;
    tiles::FeatureFileWriter writer(scratch / (folder + "/" + name + ".h5"), header, 4);
    if (tile_count > 0) writer.append(tiles, at::tensor(values).view({tile_count, 4}));
    writer.finish({"recipe", "slide"});
    return std::string(is_lung ? "Lung" : "<b>Skin") + ", biopsy;\n  " +
           (grade == 0 ? "No tumor" : "Carcinoma, grade " + std::to_string(grade));
  }

  void write_set(const std::string& name, int first, int end) {
    std::vector<reports::SlideReport> all;
    for (int number = first; number < end; ++number)
      all.push_back({"s" + std::to_string(number) + ".svs", write_slide(name, number)});
    reports::write_reports(scratch / (name + ".json"), all);
  }

  [[nodiscard]] Words train(const std::string& name, const Words& flags = {}) const {
    return Words{"pathvg",
                 "report",
                 "train",
                 "--reports",
                 scratch / "train.json",
                 "--features",
                 scratch / "train",
                 "--output_dir",
                 scratch / name,
                 "--device",
                 "cpu",
                 "--threads",
                 "1",
                 "--hidden_dim",
                 "16",
                 "--dropout",
                 "0.05",
                 "--lr",
                 "0.01"} +
           flags;
  }

  [[nodiscard]] Words write(const Words& flags) const {
    return Words{"pathvg",       "report",        "write",    "--checkpoint", scratch / "model",
                 "--output_dir", scratch / "out", "--device", "cpu"} +
           flags;
  }

  [[nodiscard]] Json score(const Words& flags = {}) const {
    return Json::parse(run_well(Words{"pathvg", "score", "--reports", scratch / "test.json", "--predictions",
                                      scratch / "out/reports.json", "--json"} +
                                flags)
                           .out);
  }

  Scratch scratch;
};

TEST_F(SlideReports, AreLearntWithTheirEvidence) {
  write_set("train", 0, 90);
  write_set("test", 100, 124);
  run_well(train("model", {"--max_tiles", "5", "--val_share", "0.25"}));
  run_well(write({"--features", scratch / "test", "--cases", scratch / "model/training_cases.safetensors"}));
  const Json scores = score();
  EXPECT_EQ(scores["exact"], 1);
  EXPECT_EQ(scores["slots"]["grade"]["count"], 16);
  EXPECT_EQ(read_json(scratch / "out/reports.json")[0],
            (Json{{"id", "s100.svs"}, {"report", "Lung, biopsy;\n  Carcinoma, grade 2"}}));
  const Json details = read_json(scratch / "out/details.json");
  EXPECT_LE(
      std::ranges::count(details["slides"], true, [](const Json& slide) { return slide["unlike_training"] == true; }),
      2);
  for (const Json& slide : details["slides"]) {
    const Json& finding = slide["findings"][0];
    EXPECT_EQ(slide["similar"].size(), 3);
    if (finding["value"] != "Carcinoma") continue;
    const int lesion = std::stoi(slide["name"].get<std::string>().substr(1)) % 5;
    EXPECT_EQ(finding["evidence"][0]["box"], (Json{100 * lesion, 0, 100 * lesion + 100, 100}));
    EXPECT_THAT(slide["similar"][0]["report"].get<std::string>(), HasSubstr("Carcinoma"));
  }
  EXPECT_EQ(read_json(scratch / "out/evidence/s100.geojson")["features"][0]["properties"]["classification"]["name"],
            "Carcinoma");
  for (const char* page : {"out/pages/s101.html", "out/reports.html"})
    EXPECT_THAT(read_file(scratch / page),
                AllOf(HasSubstr("for research"), HasSubstr("Skin"), Not(HasSubstr("<b>Skin"))));
}

TEST_F(SlideReports, SayWhatIsUnsureUnlikeEmptyOrBroken) {
  write_set("train", 0, 40);
  run_well(train("model", {"--epochs", "1", "--lr", "1e-5", "--val_share", "0"}));
  write_slide("odd", 1);
  write_slide("odd", 2, 6, 50);
  write_slide("odd", 3, 0);
  scratch.write("odd/s4.h5", "not HDF5");
  const Outcome outcome = run(write({"--features", scratch / "odd"}));
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("1 of 4 slides failed"));
  const Json slides = read_json(scratch / "out/details.json")["slides"];
  EXPECT_THAT(slides[0]["unsure"].get<Words>(), testing::Contains("organ"));
  EXPECT_EQ(slides[0]["unlike_training"], false);
  EXPECT_EQ(slides[1]["unlike_training"], true);
  EXPECT_THAT(read_file(scratch / "out/pages/s2.html"), HasSubstr("unlike those"));
  EXPECT_EQ(slides[2]["status"], "no_tissue");
  EXPECT_EQ(slides[3]["status"], "failed");
  EXPECT_EQ(read_json(scratch / "out/reports.json").size(), 3);
  EXPECT_THAT(refusal(write({"--features", source_path("tests/formats/features-v1.h5")})),
              HasSubstr("numbers for each tile"));
  EXPECT_EQ(read_json(scratch / "out/reports.json").size(), 3);
  EXPECT_THAT(
      refusal(write({"--features", scratch / "odd", "--checkpoint", scratch / "model/checkpoint_last.safetensors"})),
      HasSubstr("not calibrated"));
  EXPECT_THAT(run_well({"pathvg", "info", scratch / "model"}).out, HasSubstr("Carcinoma"));
}

TEST_F(SlideReports, ResumeExactlyOnTwoRanks) {
  write_set("train", 0, 40);
  const Words flags{"--nproc_per_node", "2", "--batch_size", "2", "--max_tiles", "4", "--epochs", "20"};
  run_well(train("whole", flags));
  Process process(train("stopped", flags));
  process.await("epoch 2,");
  process.signal(SIGTERM);
  EXPECT_EQ(process.finish().status, 128 + SIGTERM);
  run_well(train("stopped", flags));
  for (const std::string file : {"/checkpoint_best.safetensors", "/checkpoint_last.safetensors", "/metrics.jsonl"})
    EXPECT_TRUE(read_file(scratch / ("whole" + file)) == read_file(scratch / ("stopped" + file))) << file;
}

TEST_F(SlideReports, KeepAPatientOnOneSideOfTheSplit) {
  write_set("train", 0, 30);
  std::string table = "slide,patient,label\nabsent,p0,1\n";
  for (int number = 0; number < 30; ++number) table += fmt::format("s{},p{},{}\n", number, number / 6, number % 2);
  const Words labels{"--reports", scratch.write("labels.csv", table), "--epochs", "1"};
  EXPECT_THAT(run_well(train("held", labels)).err,
              AllOf(HasSubstr("24 slides of 4 patients to train on, and 6 to"), HasSubstr("1 slides have no file")));
  const Words validation{"--val_reports", scratch.write("val.csv", "slide,label\ns0,0\ns15,NA\n")};
  EXPECT_THAT(run_well(train("given", labels + validation)).err, HasSubstr("6 training slides are of patients in"));
}

TEST_F(SlideReports, TakeLabelsOfPatientsButNoneThatCannotBeLearnt) {
  write_set("train", 0, 12);
  const auto learn = [&](std::string table, const std::function<std::string(int)>& label) {
    for (int number = 0; number < 12; ++number) table += fmt::format("s{},{}\n", number, label(number));
    fs::remove_all(scratch / "model");
    return train("model", {"--reports", scratch.write("labels.csv", table), "--epochs", "1", "--val_share", "0"});
  };
  const auto parity = [](int number) { return std::to_string(number % 2); };
  EXPECT_THAT(refusal(learn("slide,label\n", [](int /*number*/) { return "x"; })), HasSubstr("same label"));
  EXPECT_THAT(refusal(learn("slide,label\n", [](int number) { return fmt::format("{}.5", number); })),
              HasSubstr("continuous"));
  fs::copy_file(scratch / "train/s1.h5", scratch / "train/s1-second.h5");
  for (const char* header : {"patient,label\n", "case_id,label\n"})
    EXPECT_THAT(run_well(learn(header, parity)).err, HasSubstr("13 slides of 12 patients"));
}

TEST_F(SlideReports, AndTheirModelHoldNothingOfOnePatient) {
  std::vector<reports::SlideReport> all;
  for (int number = 1000; number < 1024; ++number)
    all.push_back({fmt::format("s{}.svs", number), write_slide("train", number)});
  all[0].text += "\n\nNote) Her sister Wilhelmina had it too.";
  all[1].text = "Lung, biopsy;\n As seen by Wilhelmina";
  reports::write_reports(scratch / "train.json", all);
  write_set("test", 100, 103);
  run_well(train("model", {"--val_share", "0", "--epochs", "20"}));
  run_well({"pathvg", "export", "--checkpoint", scratch / "model", "--output", scratch / "shared.safetensors"});
  run_well(write({"--features", scratch / "test"}));
  for (const char* file : {"model/checkpoint_best.safetensors", "model/checkpoint_last.safetensors",
                           "shared.safetensors", "out/details.json", "out/pages/s100.html"})
    EXPECT_THAT(read_file(scratch / file),
                Not(testing::AnyOf(HasSubstr("ilhelmina"), HasSubstr("s1001"), HasSubstr("s1002"))))
        << file;
  EXPECT_THAT(read_file(scratch / "shared.safetensors"), Not(HasSubstr(scratch.path())));
  EXPECT_THAT(read_file(scratch / "model/training_cases.safetensors"), HasSubstr("s1001"));
}

TEST_F(SlideReports, ComeFromSlidesAsFromTheirFeatures) {
  run_well({"pathvg", "synth", "--output_dir", scratch / "data", "--train_images", "10", "--test_images", "1",
            "--image_size", "96"});
  run_well({"pathvg", "embed", "--encoder", write_tiny_dinov2(scratch / "encoder"), "--slide", scratch / "data/images",
            "--tile_size", "48", "--overlap", "0.5", "--pooling", "class+mean", "--output_dir", scratch / "train",
            "--device", "cpu", "--precision", "fp32"});
  std::string table = "slide,label\n";
  for (int number = 0; number < 10; ++number)
    table += fmt::format("train_{:05},{}\n", number, number % 2 == 0 ? "near" : "far");
  run_well(train("model", {"--reports", scratch.write("labels.csv", table), "--epochs", "2"}));
  const std::string expected = run_well(write({"--features", scratch / "train/testA_00000.h5", "--json"})).out;
  const Words slide{"--slide", scratch / "data/images/testA_00000.jpg", "--json", "--precision", "fp32"};
  EXPECT_EQ(run_well(write(slide)).out, expected);
  EXPECT_EQ(run_well(write(slide + Words{"--features", scratch / "train"})).out, expected);
  EXPECT_THAT(read_file(scratch / "out/pages/testA_00000.html"), HasSubstr("data:image/jpeg"));

  make_folder(scratch / "namesake");
  fs::copy_file(scratch / "data/images/testB_00000.jpg", scratch / "namesake/testA_00000.jpg");
  EXPECT_THAT(refusal(write({"--slide", scratch / "namesake", "--features", scratch / "train"})),
              HasSubstr("features of another slide"));
}

TEST(FeatureKind, IsKnownByItsWeightsAndRecipeAndNotByItsName) {
  const auto info_of = [](const char* name, const char* weights, const char* pooling, double side) {
    tiles::FeatureFileInfo info;
    std::tie(info.width, info.encoder, info.side, info.mpp) = std::tuple(4, name, side, 0.5);
    info.keys = {"recipe", "slide", weights};
    info.recipe.emplace().pooling = pooling;
    return info;
  };
  const auto kind = reports::FeatureKind::of(info_of("uni", "a", "class", 256));
  const auto check = [&](const tiles::FeatureFileInfo& info) { return refusal([&] { kind.check(info); }); };
  EXPECT_EQ(check(info_of("renamed", "a", "class", 256)), "accepted");
  EXPECT_THAT(check(info_of("uni", "b", "class", 256)), HasSubstr("weights"));
  EXPECT_THAT(check(info_of("uni", "a", "mean", 256)), HasSubstr("pooling"));
  EXPECT_THAT(check(info_of("uni", "a", "class", 512)), HasSubstr("microns wide"));
}

TEST_F(SlideReports, GetTheWholeScoreFromFilesAndAServer) {
  scratch.write("test.json",
                R"([{"id": "a.tiff", "report": "Colon polyp"}, {"id": "b.tiff", "report": "Colon polyp"}])");
  scratch.write("out/reports.json", R"([{"id": "a.tiff", "report": "Colon\npolyp"}])");
  const Words keywords{"--keywords", scratch.write("keywords.json", R"({"Colon polyp": ["polyp"]})")};
  EXPECT_EQ(score(keywords)["partial"], true);
  const Json from_file =
      score(keywords + Words{"--embeddings", scratch.write("vectors.json", R"({"Colon polyp": [3, 4]})")});
  EXPECT_NEAR(from_file["score"], 0.85 / 2, 1e-12);
  EXPECT_EQ(from_file["missing"], 1);
  const LocalServer server([](const httplib::Request& request, httplib::Response& response) {
    if (request.path == "/v1/embeddings")
      response.set_content(R"({"data": [{"embedding": [3, 4]}]})", "application/json");
  });
  EXPECT_EQ(score(keywords + Words{"--endpoint", server.address() + "/v1", "--llm", "any"}), from_file);
}

TEST_F(SlideReports, AModelOfEachVersionWritesWhatItDid) {
  write_set("test", 100, 103);
  const std::string first = source_path("tests/formats/report-v1.safetensors");
  const std::string clean = scratch / "clean.safetensors";
  run_well({"pathvg", "export", "--checkpoint", first, "--output", clean});
  EXPECT_THAT(read_file(first), HasSubstr(R"(\"cases\")"));
  EXPECT_THAT(read_file(clean), Not(HasSubstr(R"(\"cases\")")));
  for (const auto& [model, cases] :
       {std::pair{first, first},
        {clean, first},
        {source_path("tests/formats/report-v2.safetensors"), source_path("tests/formats/cases-v1.safetensors")}}) {
    run_well(write({"--features", scratch / "test", "--checkpoint", model, "--cases", cases}));
    EXPECT_EQ(score()["exact"], 1);
    EXPECT_EQ(read_json(scratch / "out/details.json")["slides"][0]["similar"].size(), 3);
  }
}

}  // namespace
}  // namespace pathvg
