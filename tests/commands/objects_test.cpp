#include <opencv2/imgcodecs.hpp>

#include <ranges>

#include "base/core/csv_table.h"
#include "base/geometry/polygons.h"
#include "data/objects/clicks.h"
#include "data/regions/outlines.h"
#include "support/process.h"
#include "support/tiny_encoders.h"

namespace pathvg {
namespace {

/// Synthetic nuclei and tissue in cells/, and commands that train a tiny objects model on them.
class ObjectRuns : public testing::Test {
 protected:
  ObjectRuns() {
    run_well({"pathvg", "synth", "--outlines", "--output_dir", scratch / "cells", "--train_images", "6",
              "--test_images", "2", "--image_size", "192"});
  }

  [[nodiscard]] Words train(const std::string& name, const Words& flags = {}) const {
    return Words{"pathvg",      "train",           "--config",     source_path("tests/support/tiny_objects.json"),
                 "--data_root", scratch / "cells", "--output_dir", scratch / name} +
           flags;
  }

  [[nodiscard]] Words search(const std::string& model, const Words& flags = {}) const {
    return Words{"pathvg", "search", "--checkpoint", scratch / model,   "--slide",     image(0),
                 "--mpp",  "0.5",    "--output_dir", scratch / "found", "--precision", "fp32"} +
           flags;
  }

  [[nodiscard]] std::string image(int number) const {
    return scratch / fmt::format("cells/images/testA_{:05}.jpg", number);
  }

  [[nodiscard]] Json evaluate(const std::string& name, const Words& flags = {}) const {
    run_well(Words{"pathvg", "eval", "--checkpoint", scratch / name, "--data_root", scratch / "cells", "--test_split",
                   "testA"} +
             flags);
    return read_json(scratch / (name + "/eval_results/eval_results.json"))["splits"]["testA"];
  }

  /// The cells of a column of one of a search's tables.
  [[nodiscard]] Words column(const std::string& file, const std::string& name) const {
    const CsvTable table = CsvTable::read(scratch / ("found/" + file), has_column({"text"}));
    Words cells;
    for (const CsvTable::Row& row : table.rows)
      cells.push_back(row.cells.at(std::ranges::find(table.header, name) - table.header.begin()));
    return cells;
  }

  /// Rewrites each row of the training split, or drops it if it is made null.
  void change_rows(const std::function<void(Json&)>& change) const {
    std::string lines;
    for (Json& row : read_rows(scratch / "cells/train.jsonl")) {
      change(row);
      if (!row.is_null()) lines += json_line(row);
    }
    scratch.write("cells/train.jsonl", lines);
  }

  Scratch scratch;
};

TEST_F(ObjectRuns, LearnOutlinesAndTissueAndScoreTheSameInEvalAndInASearch) {
  run_well(train("run"));
  const Json scores = evaluate("run");
  EXPECT_GT(scores["PQ"], 0.6);
  EXPECT_GT(scores["named_rightly"], 0.9);
  EXPECT_GT(scores["mIoU"], 0.8);
  EXPECT_THAT(read_file(scratch / "run/eval_results/report.html"),
              AllOf(HasSubstr("Confusion matrix"), HasSubstr("merged")));
  EXPECT_EQ(evaluate("run", {"--nproc_per_node", "2"}), scores);
  run_well(search("run", {"--slide", image(1)}));
  const Json searched = parse_json(
      run_well({"pathvg", "score", "--regions", scratch / "found", "--truth", scratch / "cells/testA.jsonl", "--json"})
          .out);
  for (const char* key : {"PQ", "F1", "class_PQ", "mIoU"})
    EXPECT_NEAR(searched[key].get<double>(), scores[key].get<double>(), 0.01) << key;
  const std::vector<regions::Outline> outlines =
      regions::read_outlines(scratch / "found/testA_00000/regions.geojson", {});
  EXPECT_TRUE(std::ranges::all_of(outlines, [](const regions::Outline& one) {
    return is_valid(one) && one.is_detection == (one.kind == Kind::object);
  }));
  EXPECT_EQ(column("regions.csv", "id").size(), outlines.size() + column("testA_00001/regions.csv", "id").size());
  const Json answer = parse_json(run_well({"pathvg", "predict", "--checkpoint", scratch / "run", "--image", image(0),
                                           "--text", "Nucleus", "--all", "--json", "--precision", "fp32"})
                                     .out);
  EXPECT_EQ(answer["outlines"].size(), std::ranges::count(outlines, Kind::object, &Shape::kind));
}

TEST_F(ObjectRuns, AnswerSentencesOnAFinishedFolderWithoutTheNetwork) {
  run_well(train("run"));
  run_well(search("run"));
  const std::string stroma_mm2 = column("summary.csv", "area_mm2")[2];
  run_well(search("run", {"--text", "Lymphocyte", "--text", "Lymphocytes in stroma", "--text",
                          "Lymphocyte outside Stroma", "--text", "Stroma"}));
  EXPECT_EQ(read_json(scratch / "found/regions.json")["tiles"]["read"], 0);
  const Words counts = column("summary.csv", "count");
  EXPECT_GT(std::stoi(counts[1]), 5);
  EXPECT_EQ(std::stoi(counts[0]), std::stoi(counts[1]) + std::stoi(counts[2]));
  EXPECT_EQ(column("summary.csv", "tissue_mm2")[1], stroma_mm2);
  const Words ids = column("regions.csv", "id");
  const Words parents = column("regions.csv", "parent");
  for (size_t row = 0; const std::string& text : column("regions.csv", "text")) {
    const std::string& parent = parents[row++];
    EXPECT_TRUE(text != "Lymphocytes in stroma" || std::ranges::count(ids, parent) == 1) << parent;
  }
  EXPECT_THAT(refusal(search("run", {"--text", "Mitosis"})),
              AllOf(HasSubstr("no taught text"), HasSubstr("\"Tumor cell\"")));
  EXPECT_THAT(refusal(Words{"pathvg", "search", "--checkpoint", scratch / "run", "--slide", image(1), "--output_dir",
                            scratch / "other", "--text", "Lymphocyte within 5 um of Tumor"}),
              HasSubstr("scale is unknown"));
  scratch.write("manifest.csv", fmt::format("slide,patient\n{},P1\n{},P1\n", image(0), image(1)));
  fs::remove_all(scratch / "found");
  run_well({"pathvg", "search", "--checkpoint", scratch / "run", "--slide", scratch / "manifest.csv", "--mpp", "0.5",
            "--text", "Nucleus", "--output_dir", scratch / "found", "--nproc_per_node", "2"});
  const Words of_slides = column("summary.csv", "count");
  EXPECT_THAT(column("patients.csv", "count"),
              ElementsAre(std::to_string(std::stoi(of_slides[0]) + std::stoi(of_slides[1]))));
}

TEST_F(ObjectRuns, LearnFromPointsAloneAndThenGiveNoSizes) {
  change_rows([](Json& row) {
    const Json box = row["bbox"];
    row["point"] = {(box[0].get<double>() + box[2].get<double>()) / 2,
                    (box[1].get<double>() + box[3].get<double>()) / 2};
    for (const char* key : {"bbox", "outline"}) row.erase(key);
    if (row.contains("tissue")) row = nullptr;
  });
  run_well(train("run"));
  EXPECT_GT(evaluate("run")["point_F1"], 0.8);
  run_well(search("run"));
  EXPECT_THAT(column("regions.csv", "area_um2"), AllOf(Not(IsEmpty()), testing::Each("")));
  EXPECT_THAT(refusal(Words{"pathvg", "train", "--config", source_path("tests/support/tiny.json"), "--data_root",
                            scratch / "cells", "--output_dir", scratch / "boxes"}),
              HasSubstr("objects.json"));
}

TEST_F(ObjectRuns, ResumeExactlyOnTwoRanks) {
  const Words flags{"--nproc_per_node", "2", "--schedule",    "step", "--val_split", "none",
                    "--log_every",      "2", "--aug_restain", "0.5"};
  run_well(train("unbroken", flags + Words{"--max_steps", "8"}));
  run_well(train("resumed", flags + Words{"--max_steps", "4"}));
  run_well(train("resumed", flags + Words{"--max_steps", "8"}));
  EXPECT_TRUE(read_file(scratch / "unbroken/checkpoint_last.safetensors") ==
              read_file(scratch / "resumed/checkpoint_last.safetensors"));
}

TEST_F(ObjectRuns, GoOnFromAnExportedModelInBfloat16AndTakeAFoundationEncoder) {
  run_well(train("run"));
  run_well({"pathvg", "export", "--checkpoint", scratch / "run", "--output", scratch / "shared.safetensors"});
  run_well({"pathvg", "train", "--init_from", scratch / "shared.safetensors", "--data_root", scratch / "cells",
            "--output_dir", scratch / "tuned", "--max_steps", "2", "--precision", "bf16"});
  EXPECT_NEAR(evaluate("tuned", {"--precision", "bf16"})["PQ"].get<double>(), evaluate("run")["PQ"].get<double>(),
              0.05);
  run_well(train("encoded", {"--backbone", write_tiny_dinov2(scratch / "dinov2"), "--imsize", "128", "--batch_size",
                             "2", "--max_steps", "200"}));
  fs::remove_all(scratch / "dinov2");
  EXPECT_GT(evaluate("encoded")["PQ"], 0.4);
}

TEST_F(ObjectRuns, RefuseLabelsThatWouldTeachSomethingWrong) {
  const std::string rows = read_file(scratch / "cells/train.jsonl");
  change_rows([](Json& row) { row.erase("tissue"); });
  EXPECT_THAT(refusal(train("run")), HasSubstr("--tissue"));
  scratch.write("cells/train.jsonl", rows);
  change_rows([](Json& row) { row = row["expression"][0] == "Stroma" ? Json() : row; });
  EXPECT_THAT(refusal(train("run")), HasSubstr("only class of tissue"));
}

TEST_F(ObjectRuns, AreTaughtNewClassesAndNameTheExamplesThatMatchNothing) {
  run_well(train("run"));
  std::string table = "Slide;X;Y;Class\nimages/train_00000.jpg;5000;5;Large\n";
  for (const Json& row : read_rows(scratch / "cells/train.jsonl") | std::views::take(60)) {
    const Json& box = row["bbox"];
    if (!row.contains("tissue"))
      table += fmt::format("{};{};{};{}\n", row["image"].get<std::string>(),
                           (box[0].get<int>() + box[2].get<int>()) / 2, (box[1].get<int>() + box[3].get<int>()) / 2,
                           row["expression"][0] == "Lymphocyte" ? "Small" : "Large");
  }
  const Outcome taught =
      run_well({"pathvg", "teach", "--checkpoint", scratch / "run", "--examples", scratch.write("clicks.csv", table),
                "--image_base", scratch / "cells/images", "--mpp", "0.5", "--output_dir", scratch / "mine", "--json"});
  EXPECT_THAT(taught.err, HasSubstr("Large at 5000, 5 in images/train_00000.jpg: it lies outside the image"));
  EXPECT_GT(parse_json(taught.out)["accuracy"], 0.9);
  run_well(search("run", {"--text", "Lymphocyte"}));
  const int lymphocytes = std::stoi(column("summary.csv", "count")[0]);
  EXPECT_THAT(refusal(search("run", {"--checkpoint", scratch / "mine"})), HasSubstr(R"(know "Nucleus")"));
  run_well(search("mine"));
  EXPECT_THAT(column("summary.csv", "text"), testing::UnorderedElementsAre("Small", "Large", "Stroma", "Tumor"));
  EXPECT_NEAR(std::ranges::count(column("regions.csv", "text"), "Small"), lymphocytes, 3);
}

TEST_F(ObjectRuns, TakeNoBackgroundFromOutsideASearchedRegion) {
  const std::string region = scratch.write("left.geojson", R"({"type": "Feature", "geometry":
    {"type": "Polygon", "coordinates": [[[0, 0], [96, 0], [96, 192], [0, 192], [0, 0]]]}})");
  run_well({"pathvg", "search", "--checkpoint", "nuclei", "--slide", image(0), "--mpp", "0.5", "--region", region,
            "--output_dir", scratch / "found"});
  run_well({"pathvg", "import", "--slide", image(0), "--mpp", "0.5", "--annotations", scratch / "found", "--reviewed",
            "--output_dir", scratch / "set"});
  EXPECT_EQ(read_rows(scratch / "set/train.jsonl").at(0)["unknown_boxes"], parse_json("[[96, 0, 192, 192]]"));
}

/// A rectangle as a feature of GeoJSON.
Json rectangle(const Box& box, const Json& properties) {
  const Json ring = {{box.x1, box.y1}, {box.x2, box.y1}, {box.x2, box.y2}, {box.x1, box.y2}, {box.x1, box.y1}};
  return {{"type", "Feature"},
          {"properties", properties},
          {"geometry", {{"type", "Polygon"}, {"coordinates", Json::array({ring})}}}};
}

TEST_F(ObjectRuns, GiveADensityOverTissueAndNotOverTheGlassInAnOutline) {
  cv::Mat3b padded;
  cv::copyMakeBorder(cv::imread(image(0)), padded, 0, 0, 0, 400, cv::BORDER_CONSTANT, cv::Scalar::all(245));
  cv::imwrite(scratch / "padded.png", padded);
  write_json(scratch / "core.geojson", rectangle({0, 0, 500, 192}, {{"name", "Core"}}));
  run_well({"pathvg", "search", "--checkpoint", "nuclei", "--slide", scratch / "padded.png", "--mpp", "0.5", "--region",
            scratch / "core.geojson", "--text", "Nucleus", "--text", "Nucleus in Core", "--output_dir",
            scratch / "found"});
  const Words areas = column("summary.csv", "tissue_mm2");
  EXPECT_NEAR(std::stod(areas[1]), std::stod(areas[0]), 0.01 * std::stod(areas[0]));
  EXPECT_NEAR(std::stod(areas[1]), 0.096 * 0.096, 0.001);
}

TEST_F(ObjectRuns, AreScoredInsideTheFrameOfQuPathsDetectionsAndLearnNothingFromAreas) {
  const Words found{"pathvg", "search", "--checkpoint", "nuclei",       "--slide",
                    image(0), "--mpp",  "0.5",          "--output_dir", scratch / "found"};
  run_well(found);
  scratch.write("found/progress_1.bin", "mine");
  run_well(found + Words{"--text", "Nucleus"});
  EXPECT_EQ(read_file(scratch / "found/progress_1.bin"), "mine");
  Json features = Json::array({rectangle({0, 0, 96, 192}, {{"objectType", "annotation"}})});
  const Words across = column("regions.csv", "x");
  Json all = read_json(scratch / "found/regions.geojson");
  for (size_t row = 0; Json& cell : all["features"]) {
    cell["properties"]["classification"]["name"] = row % 2 == 0 ? "Even" : "Odd";
    if (std::stod(across[row++]) < 96) features.push_back(cell);
  }
  write_json(scratch / "truth.geojson", features);
  EXPECT_EQ(parse_json(run_well({"pathvg", "score", "--regions", scratch / "found", "--truth",
                                 scratch / "truth.geojson", "--json"})
                           .out)["F1"],
            1);
  features[0] = rectangle({0, 0, 192, 192}, {{"classification", {{"name", "Stroma"}}}});
  write_json(scratch / "truth.geojson", features);
  const Outcome taught = run_well({"pathvg", "teach", "--examples", scratch / "truth.geojson", "--slide", image(0),
                                   "--mpp", "0.5", "--output_dir", scratch / "mine", "--json"});
  EXPECT_THAT(taught.err, HasSubstr("far larger than one object"));
  EXPECT_EQ(parse_json(taught.out)["classes"].size(), 2);
}

TEST(BundledModel, OutlinesNucleiFromAnyFolderWithNoOtherFlag) {
  const Scratch scratch;
  run_well({"pathvg", "synth", "--outlines", "--output_dir", scratch / "nuclei", "--train_images", "1", "--test_images",
            "1"});
  run_well({"env", "-C", scratch.path(), "pathvg", "eval", "--checkpoint", "nuclei", "--data_root", "nuclei",
            "--test_split", "testA"});
  EXPECT_GT(read_json(scratch / "eval_results/eval_results.json")["splits"]["testA"]["F1"], 0.8);
  EXPECT_LT(fs::file_size(source_path("models/nuclei.safetensors")), 8'000'000);
}

TEST(StoredObjects, OfVersion1StillAnswerAndAreScored) {
  const std::string stored = source_path("tests/formats/objects-v1/");
  const Json answer = parse_json(
      run_well({"pathvg", "predict", "--checkpoint", stored + "taught.safetensors", "--image", stored + "field.jpg",
                "--mpp", "0.5", "--text", "Small", "--all", "--json", "--precision", "fp32"})
          .out);
  EXPECT_EQ(answer["outlines"], read_json(stored + "answer.json")["outlines"]);
  const Json scores = parse_json(
      run_well({"pathvg", "score", "--regions", stored, "--truth", stored + "regions.geojson", "--json"}).out);
  EXPECT_EQ(scores["PQ"], 1);
  EXPECT_EQ(scores["mIoU"], 1);
  const std::string digest = read_json(stored + "regions.json")["slide_digest"];
  EXPECT_EQ(objects::ClickJournal(stored, digest).clicks().size(), 6);
  EXPECT_TRUE(objects::read_namer(stored + "namer.json", read_json(stored + "namer.json")["checkpoint_sha256"]));
}

}  // namespace
}  // namespace pathvg
