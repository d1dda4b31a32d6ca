// A count is right, or it is empty with the reason. The detector is barely trained: its boxes are only repeatable.
#include <csignal>

#include "base/core/csv_table.h"
#include "base/core/strings.h"
#include "base/geometry/box_json.h"
#include "base/output/folder_lock.h"
#include "base/output/output_folder.h"
#include "commands/served/review_server.h"
#include "support/server.h"
#include "support/tiny_runs.h"

namespace pathvg {
namespace {

class Counts : public TinyRuns {
 protected:
  /// The boxes are about the size that a new model proposes, so that it has hits to fit its thresholds to.
  Counts() {
    std::string rows;
    for (int image = 0; image < 8; ++image) {
      for (const auto& [x, text] : {std::pair{0, "Tumor cell"}, {20, "Lymphocyte"}})
        rows += json_line({{"image", fmt::format("images/train_0000{}.jpg", image)},
                           {"bbox", {x, x, x + 44, x + 44}},
                           {"expression", text}});
    }
    for (const char* split : {"data/cells.jsonl", "data/cells_val.jsonl"}) scratch.write(split, rows);
    run_well(train("run", detector + Words{"--exhaustive", "--max_steps", "40", "--lr", "0.01", "--val_every", "20"}));
    for (const char* name : {"a.jpg", "b.jpg"}) fs::copy_file(scratch / "data/images/train_00001.jpg", scratch / name);
  }

  [[nodiscard]] Words search(const Words& flags, const std::string& slide = "a.jpg",
                             const std::string& model = "run") const {
    return Words{"pathvg", "search",   "--checkpoint", scratch / model, "--slide", scratch / slide, "--output_dir",
                 found,    "--device", "cpu",          "--tile_size",   "32",      "--mpp",         "1"} +
           flags;
  }

  /// The first row of summary.csv.
  [[nodiscard]] std::map<std::string, std::string> summary() const {
    const CsvTable table = CsvTable::read(found + "/summary.csv", has_column({"slide"}));
    std::map<std::string, std::string> row;
    for (size_t column = 0; column < table.header.size(); ++column)
      row[table.header[column]] = table.rows.at(0).cells[column];
    return row;
  }

  [[nodiscard]] Json regions() const { return read_json(found + "/regions.json")["regions"]; }

  Words detector{"--model", "dense", "--train_split", "cells", "--val_split", "cells_val"};
  Words cells{"--text", "Tumor cell", "--min_score", "0"};
  std::string found = scratch / "found";
};

TEST_F(Counts, AreOnlyOfTaughtClassesAndCarryTheirValidation) {
  EXPECT_THAT(refusal(search({"--text", "Melanoma"})), AllOf(HasSubstr("not taught"), HasSubstr("Lymphocyte")));
  run_well(search({"--text", "lymphocytes"}));
  const Json fitted =
      parse_json(run_well({"pathvg", "info", scratch / "run", "--json"}).out)["thresholds"]["by_text"]["Lymphocyte"];
  EXPECT_NEAR(std::stod(summary()["precision"]), fitted["precision"], 1e-4);
  EXPECT_NEAR(std::stod(summary()["recall"]), fitted["recall"], 1e-4);

  run_well(train("ranker", detector));
  run_well(search(cells, "a.jpg", "ranker"));
  EXPECT_THAT(regions(), Not(IsEmpty()));
  EXPECT_EQ(summary()["count"] + summary()["per_mm2"], "");
  EXPECT_THAT(summary()["why_no_count"], HasSubstr("absent"));
}

TEST_F(Counts, GiveACellOneClassWhateverElseIsAskedOrShown) {
  run_well(search(cells + Words{"--text", "Lymphocyte"}));
  const std::string count = summary()["count"];
  ASSERT_GT(std::stoi(count), 1);
  const Json both = regions();
  for (const Json& one : both) {
    for (const Json& other : both) {
      // Rounding to whole pixels may add a little to the overlap.
      EXPECT_TRUE(one["text"] == other["text"] ||
                  iou(parse_box(one["box"], "box"), parse_box(other["box"], "box")) < 0.6);
    }
  }
  run_well(search(cells + Words{"--top_k", "1"}));
  EXPECT_EQ(regions().size(), 1);
  EXPECT_EQ(summary()["count"], count);

  // This is one tile, in which the model proposes thousands of small boxes.
  run_well(search(cells + Words{"--top_k", "1", "--tile_size", "64", "--imsize", "1024"}));
  EXPECT_GT(std::stoi(summary()["count"]), 1000);
}

TEST_F(Counts, FollowAReviewAndKeepTheManifestsColumns) {
  scratch.write("list.csv", "Cohort 1\nSlide;Arm\na.jpg;=treated\nb.jpg;NA\n");
  run_well(search(cells, "list.csv"));
  const size_t count = std::stoul(summary()["count"]);
  {
    ReviewServer server({found});
    server.decide(1, "rejected");
    server.decide(2, "accepted");
    server.process.signal(SIGINT);
    server.process.finish();
  }
  for (int rerun = 0; rerun < 2; ++rerun) {
    std::map<std::string, std::string> row = summary();
    EXPECT_THAT((Words{row["count"], row["model_count"], row["accepted"], row["rejected"], row["Arm"]}),
                ElementsAre(std::to_string(count - 1), std::to_string(count), "1", "1", "'=treated"));
    EXPECT_EQ(read_json(found + "/a/regions.geojson")["features"].size(), count - 1);
    EXPECT_THAT(read_file(found + "/a/report.html"), HasSubstr("1 accepted, 1 rejected"));
    fs::remove(found + "/a/report.html");
    run_well(search(cells, "list.csv"));
  }
}

TEST_F(Counts, ThatWereReviewedTeachTheNextModel) {
  run_well(search(cells + Words{"--top_k", "3"}));
  const Json hits = regions();
  {
    // The page starts with the lowest score.
    const ReviewServer server({found});
    server.decide(1, "rejected");
    server.decide(3, "accepted", {{"text", "Lymphocyte"}});
  }
  run_well({"pathvg", "import", "--review", found, "--tile_size", "64", "--output_dir", scratch / "set"});
  const std::vector<Json> rows = read_rows(scratch / "set/train.jsonl");
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0]["expression"][0], "Lymphocyte");
  EXPECT_EQ(rows[0]["bbox"], hits[0]["box"]);
  EXPECT_EQ(rows[1]["expression"][0], "Tumor cell");
  EXPECT_THAT(rows[1]["rejected_boxes"], testing::Contains(hits[2]["box"]));

  run_well({"pathvg", "train", "--config", source_path("configs/finetune.json"), "--init_from", scratch / "run",
            "--data_root", scratch / "set", "--max_steps", "2", "--batch_size", "1", "--device", "cpu", "--output_dir",
            scratch / "tuned"});
  EXPECT_EQ(read_rows(scratch / "tuned/metrics.jsonl").back()["step"], 2);
}

TEST_F(Counts, HaveOneWriterAndStayInTheirFolder) {
  fs::copy_file(scratch / "a.jpg", scratch / "...jpg");
  const Words both = search(cells + Words{"--slide", scratch / "...jpg"});
  {
    const FolderLock other(found);
    EXPECT_THAT(refusal(both), HasSubstr("another pathvg command"));
  }
  run_well(both);
  EXPECT_EQ(files_under(found, {".geojson"}).size(), 2);
  EXPECT_FALSE(fs::exists(scratch / "regions.json"));
}

TEST_F(Counts, AreScoredByTheirPhrasesAndNeverAcrossTwoSearches) {
  run_well(search(cells + Words{"--slide", scratch / "b.jpg"}));
  for (const char* name : {"truth/a.geojson", "truth/b.geojson"})
    scratch.write(
        name,
        R"({"geometry": {"type": "Polygon", "coordinates": [[[0,0],[20,0],[20,20]]]}, "properties": {"name": "TC"}})");
  const Words score{"pathvg", "score", "--regions", found, "--truth", scratch / "truth", "--json"};
  EXPECT_THAT(refusal(score), HasSubstr("--phrases"));
  const Words phrases{"--phrases", scratch.write("phrases.csv", "Class,Phrase,Note\nTC,Tumor cell,checked")};
  EXPECT_EQ(parse_json(run_well(score + phrases).out)["by_text"]["Tumor cell"]["targets"], 2);
  run_well(search({"--text", "Tumor cell", "--output_dir", found + "/b"}, "b.jpg"));
  EXPECT_THAT(refusal(score + phrases), HasSubstr("other texts, models or settings"));
}

TEST_F(Counts, ThatSeveralQuestionsNeedAreMadeOnce) {
  const LocalServer server([](const httplib::Request& sent, httplib::Response& response) {
    const bool has_count = sent.body.find("Count: A detector finds") != std::string::npos;
    const Json move = {{"action", has_count ? "abstain" : "count"}, {"text", "Lymphocyte"}};
    response.set_content(Json{{"choices", {{{"message", {{"content", move.dump()}}}}}}}.dump(), "application/json");
  });
  const auto searches_for = [&](const Words& questions) {
    const std::string log = run_well(Words{"pathvg", "ask", "--checkpoint", scratch / "run", "--slide",
                                           scratch / "a.jpg", "--tile_size", "32", "--device", "cpu", "--endpoint",
                                           server.address(), "--llm", "mock", "--output_dir", found} +
                                     questions)
                                .err;
    EXPECT_THAT(read_file(found + "/traces/1.json"), HasSubstr("In validation, its precision"));
    return std::ranges::count_if(split(log, '\n'),
                                 [](const std::string& line) { return line.find("tiles of 32") != std::string::npos; });
  };
  const auto for_one = searches_for({"--question", "How many?"});
  EXPECT_GT(for_one, 0);
  EXPECT_EQ(searches_for({"--question", "How many?", "--question", "Any?", "--question", "Few?"}), for_one);
}

TEST_F(Counts, FineTuningADetectorStaysExhaustive) {
  run_well({"pathvg", "train", "--config", source_path("configs/finetune.json"), "--init_from", scratch / "run",
            "--data_root", scratch / "data", "--train_split", "cells", "--val_split", "none", "--max_steps", "1",
            "--device", "cpu", "--output_dir", scratch / "tuned"});
  EXPECT_EQ(read_json(scratch / "tuned/config.json")["exhaustive"], true);
}

TEST(StoredSearches, OfEachVersionAreReviewedAndCountedAgain) {
  for (const char* version : {"regions-v1", "regions-v2"}) {
    const Scratch scratch;
    OutputFolder written(scratch.path(), {"search"});
    fs::copy(source_path(std::string("tests/formats/") + version), written.staging());
    written.commit();
    const Json stored = read_json(scratch / "regions.json");
    ReviewServer server({scratch.path(), "--slide", source_path("tests/formats/v1/images/train_00000.jpg")});
    server.decide(1, "rejected");
    server.process.signal(SIGINT);
    server.process.finish();
    const Json reviewed = read_json(scratch / "regions.json");
    EXPECT_EQ(reviewed["regions"], stored["regions"]);
    EXPECT_EQ(reviewed["reviewed_regions"].size(), stored["regions"].size() - 1) << version;
    EXPECT_EQ(reviewed["counts"][0]["model_count"], stored["counts"][0]["count"]);
  }
}

}  // namespace
}  // namespace pathvg
