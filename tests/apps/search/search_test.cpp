// The search command with a barely trained model, whose boxes are arbitrary but repeatable.
#include <csignal>

#include "base/geometry/box_json.h"
#include "base/geometry/geometry.h"
#include "base/image/image.h"
#include "data/slide/slide_files.h"
#include "data/splits/annotation.h"
#include "support/random_values.h"
#include "support/tiny_runs.h"

namespace pathvg {
namespace {

class Search : public TinyRuns {
 protected:
  Search() {
    run_well(train("run", {"--model", "dense", "--aug_window", "0.3"}));
    draw("a.tif");
  }

  void draw(const std::string& name, const std::string& tissue = "1") const {
    run_well({"pathvg", "synth", "--slide", scratch / name, "--slide_width", "2048", "--slide_height", "2048",
              "--tissue_share", tissue});
  }

  [[nodiscard]] Words search(const std::string& slide, const std::string& folder, const Words& flags = {}) const {
    return Words{"pathvg",       "search",
                 "--checkpoint", best("run"),
                 "--slide",      scratch / slide,
                 "--output_dir", scratch / folder,
                 "--text",       "Gland",
                 "--min_score",  "0",
                 "--top_k",      "20",
                 "--device",     "cpu",
                 "--precision",  "fp32",
                 "--threads",    "1",
                 "--batch_size", "1"} +
           flags;
  }

  [[nodiscard]] Json found(const std::string& folder) const { return read_json(scratch / (folder + "/regions.json")); }

  /// That importing a search's GeoJSON gives its boxes back.
  void expect_round_trip(const std::string& slide) const {
    run_well(search(slide, slide + "-found", {"--tile_size", "256"}));
    run_well({"pathvg", "import", "--slide", scratch / slide, "--annotations",
              scratch / (slide + "-found/regions.geojson"), "--reviewed", "--output_dir", scratch / (slide + "-set")});
    const Json regions = found(slide + "-found")["regions"];
    std::set<std::string> seen;
    for (const Json& row : read_rows(scratch / (slide + "-set/train.jsonl"))) {
      const datasets::Annotation cut = datasets::parse_annotation(row);
      const auto corner = [&](const char* mark) { return std::stod(cut.image.substr(cut.image.rfind(mark) + 2)); };
      const Box box = shifted(cut.box, corner("_x"), corner("_y"));
      const Box region = parse_box(regions[std::stoi(cut.bbox_id)]["box"], "box");
      EXPECT_EQ(intersection(box, region), box);
      EXPECT_THAT(cut.expressions, ElementsAre("Gland"));
      if (box == region) seen.insert(cut.bbox_id);
    }
    EXPECT_THAT(seen, AllOf(Not(IsEmpty()), testing::SizeIs(regions.size())));
  }
};

TEST_F(Search, ImportGivesBackItsBoxesAlsoWithABoundsOffset) {
  expect_round_trip("a.tif");
  write_offset_slide(scratch / "b.scn");
  expect_round_trip("b.scn");
  EXPECT_EQ(found("b.scn-found")["bounds"], (Json{300, 700, 812, 1212}));
  const Json ring = read_json(scratch / "b.scn-found/regions.geojson")["features"][0]["geometry"]["coordinates"][0];
  EXPECT_EQ(ring[0][1].get<double>() + 700, found("b.scn-found")["regions"][0]["box"][1]);
}

TEST_F(Search, KeepsCorrectionsWhoseSmallOutlinesGetTilesOfTheirOwn) {
  run_well(search("a.tif", "found"));
  const auto outline = [](const char* name, int from, int to) {
    const Json ring = {{from, from}, {to, from}, {to, to}};
    return Json{{"type", "Feature"},
                {"properties", {{"name", name}}},
                {"geometry", {{"type", "Polygon"}, {"coordinates", Json::array({ring})}}}};
  };
  write_json(scratch / "found/regions.geojson", {outline("Tumor", 0, 2000), outline("Cell", 900, 930)});
  for (const char* text : {"Vessel", "Necrosis"}) run_well(search("a.tif", "found", {"--text", text}));
  const std::vector<fs::path> kept = files_in(scratch / "found", {".geojson"});
  ASSERT_EQ(kept.size(), 2);
  run_well(
      {"pathvg", "import", "--slide", scratch / "a.tif", "--annotations", kept[0], "--output_dir", scratch / "set"});
  EXPECT_TRUE(std::ranges::any_of(read_rows(scratch / "set/train.jsonl"),
                                  [](const Json& row) { return datasets::parse_annotation(row).box.width() == 30; }));
  EXPECT_THAT(refusal(search("data/images/val_00000.jpg", "found")), HasSubstr("an earlier search's"));
}

TEST_F(Search, StoredFeaturesGiveTheSameRegions) {
  for (const char* folder : {"first", "second"}) run_well(search("a.tif", folder, {"--features", scratch / "store"}));
  EXPECT_EQ(found("second")["tiles"]["read"], 0);
  EXPECT_EQ(found("second")["tiles"]["stored"], found("first")["tiles"]["read"]);
  EXPECT_EQ(found("second")["regions"], found("first")["regions"]);
}

TEST_F(Search, AKillLosesNoFinishedTile) {
  const Words small{"--tile_size", "96"};
  Process killed(search("a.tif", "killed", small));
  const std::string journal = scratch / "killed/progress.jsonl";
  wait_until([&] { return fs::exists(journal) && std::ranges::count(read_file(journal), '\n') > 5; });
  killed.signal(SIGKILL);
  ASSERT_EQ(killed.finish().status, -SIGKILL);
  const auto finished = std::ranges::count(read_file(journal), '\n') - 1;
  for (const char* folder : {"killed", "whole"}) run_well(search("a.tif", folder, small));
  EXPECT_EQ(found("killed")["tiles"]["resumed"], finished);
  EXPECT_EQ(found("killed")["regions"], found("whole")["regions"]);
}

TEST_F(Search, ManyTextsLengthenNeitherTheLegendNorTheCautions) {
  const auto ask = [&](int texts) {
    Words flags{"--tile_size", "2048", "--top_k", "1"};
    for (int number = 1; number <= texts; ++number) flags = flags + Words{"--text", "Fruit " + std::to_string(number)};
    run_well(search("a.tif", "found", flags));
    return std::pair{image::read_image(scratch / "found/overlay.jpg").rows, found("found")["cautions"].size()};
  };
  const auto with_twenty = ask(20);
  EXPECT_EQ(ask(40), with_twenty);
  EXPECT_THAT(found("found")["cautions"].dump(), HasSubstr("Fruit 40"));
}

TEST_F(Search, AnUnreadableTileCostsOnlyItself) {
  damage_tile(scratch / "a.tif", 2000, 2000);
  EXPECT_THAT(refusal(search("a.tif", "found", {"--tile_size", "128"})), HasSubstr("9 tiles could not be read"));
  EXPECT_EQ(found("found")["complete"], false);
  EXPECT_EQ(found("found")["tiles"]["read"], 21 * 21 - 9);
  EXPECT_EQ(found("found")["regions"].size(), 20);
}

TEST_F(Search, AModelOfSentencesRanksAnyTextAndAppliesItsPositionToTheSlide) {
  run_well(search("a.tif", "found", {"--text", "Melanoma in the lower left", "--tile_size", "256"}));
  const Json record = found("found");
  EXPECT_EQ(record["texts"]["Melanoma in the lower left"], "found");
  EXPECT_TRUE(record["counts"][1]["count"].is_null());
  for (const Json& region : record["regions"]) {
    const Box box = parse_box(region["box"], "box");
    EXPECT_TRUE(region["text"] == "Gland" || (box.x1 < 1024 && box.y2 > 1024));
  }
}

TEST_F(Search, AFolderSurvivesATruncatedSlideOnTwoRanksAndResumes) {
  for (const char* name : {"slides/a.tif", "slides/cut.tif"}) draw(name);
  draw("slides/glass.tif", "0");
  fs::resize_file(scratch / "slides/cut.tif", 100'000);
  EXPECT_THAT(refusal(search("slides", "found", {"--nproc_per_node", "2"})), HasSubstr("1 of 3 slides failed"));
  Words statuses;
  for (const Json summary = read_json(scratch / "found/summary.json"); const Json& slide : summary["slides"])
    statuses.push_back(slide["status"]);
  EXPECT_THAT(statuses, ElementsAre("found", "failed", "no_tissue"));
  EXPECT_THAT(read_file(scratch / "found/summary.csv"), HasSubstr(R"("a","Gland","",found,true,,)"));
  EXPECT_THAT(read_file(scratch / "found/cohort.html"), HasSubstr("./%61/report.html"));
  fs::copy_file(scratch / "a.tif", scratch / "slides/cut.tif", fs::copy_options::overwrite_existing);
  EXPECT_THAT(run_well(search("slides", "found")).err, HasSubstr("found/a: already has this answer"));
  EXPECT_EQ(found("found/cut")["regions"], found("found/a")["regions"]);
}

TEST_F(Search, KeepsToARegionAndEscapesItsText) {
  const std::string region = scratch.write(
      "left.geojson",
      R"({"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [[[0,0],[600,0],[600,600],[0,600]]]}})");
  run_well(search("a.tif", "found", {"--tile_size", "512", "--region", region, "--text", "<script>\"x"}));
  const Json result = found("found");
  EXPECT_EQ(result["tiles"]["read"], 4);
  EXPECT_THAT(result["regions"], Not(IsEmpty()));
  for (const Json& one : result["regions"]) EXPECT_LT(one["box"][0], 600);
  EXPECT_THAT(read_file(scratch / "found/report.html"), AllOf(HasSubstr("&#60;script"), Not(HasSubstr("<script"))));
}

TEST_F(Search, PutsNoRegionOnGlass) {
  image::Image pixels(512, 512, cv::Vec3b::all(255));
  pixels.colRange(0, 200) = cv::Vec3b(200, 100, 180);
  image::write_image(scratch / "half.png", pixels);
  run_well(search("half.png", "found", {"--tile_size", "128", "--top_k", "0"}));
  const Json regions = found("found")["regions"];
  EXPECT_THAT(regions, Not(IsEmpty()));
  for (const Json& region : regions) EXPECT_LT(region["box"][0], 200);
}

TEST_F(Search, AsksForAnUnknownScaleAndRefusesAModelWithoutConfidence) {
  const std::string image = "data/images/val_00000.jpg";
  EXPECT_THAT(refusal(search(image, "found")), HasSubstr("--mpp"));
  run_well(search(image, "found", {"--mpp", "2", "--min_score", "1"}));
  EXPECT_EQ(found("found")["status"], "no_match");
  run_well(train("token"));
  EXPECT_THAT(refusal(search("a.tif", "other", {"--checkpoint", best("token")})), HasSubstr("no confidence"));
}

}  // namespace
}  // namespace pathvg
