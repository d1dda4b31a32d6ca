// Importing annotations and reviewed searches. The searches are written by hand, so that every row is known.
#include "base/core/digest.h"
#include "base/geometry/box_json.h"
#include "base/image/image.h"
#include "data/regions/geojson.h"
#include "data/regions/region_folder.h"
#include "data/splits/data_set.h"
#include "data/splits/split.h"
#include "data/splits/tile_names.h"
#include "data/splits/validation_split.h"
#include "support/process.h"

namespace pathvg {
namespace {

Region gland(double x, double y) { return {{{x, y, x + 40, y + 40}}, "Gland", 0.9}; }

class Review : public testing::Test {
 protected:
  Review() {
    for (uint8_t green = 100; const char* name : {"a.png", "normal.png"})
      image::write_image(scratch / name, image::Image(1024, 2048, cv::Vec3b(200, green++, 180)));
  }

  void write_search(const std::vector<Region>& regions) const {
    regions::write_geojson(scratch / "found/regions.geojson", regions, {});
    Json record = {{"version", 1},
                   {"slide", scratch / "a.png"},
                   {"complete", true},
                   {"size", {2048, 1024}},
                   {"bounds", {0, 0, 2048, 1024}},
                   {"tissue_mm2", 2},
                   {"texts", {{"Gland", "found"}}},
                   {"geojson_sha256", file_sha256(scratch / "found/regions.geojson")}};
    for (const Region& region : regions)
      record["regions"].push_back({{"box", box_to_json(region.box)}, {"score", region.score}, {"text", region.text}});
    write_json(scratch / "found/regions.json", record);
  }

  [[nodiscard]] Words import_slide(const Words& flags = {}) const {
    return Words{"pathvg",      "import", "--slide",      scratch / "a.png",
                 "--tile_size", "128",    "--output_dir", scratch / "set"} +
           flags;
  }

  [[nodiscard]] datasets::Split rows() const { return datasets::read_split(scratch / "set/train.jsonl"); }

  static Box window_of(const datasets::Annotation& row) {
    return slide::box_of(datasets::tile_place(row).value_or(datasets::TilePlace()).window);
  }

  Scratch scratch;
};

TEST_F(Review, ADeletedRegionBecomesANegativeRow) {
  write_search({gland(100, 100), gland(900, 600)});
  regions::write_geojson(scratch / "found/regions.geojson", std::vector{gland(100, 100)}, {});
  run_well(import_slide({"--annotations", scratch / "found"}));
  const datasets::Split split = rows();
  ASSERT_EQ(split.rows.size(), 2);
  ASSERT_EQ(split.rows_with_boxes(), 1);
  for (const datasets::Annotation& row : split.rows) {
    const Box shown = row.has_box() ? gland(100, 100).box : gland(900, 600).box;
    EXPECT_EQ(intersection(window_of(row), shown), shown);
  }
}

TEST_F(Review, UnreviewedPredictionsAreNotTakenForTruth) {
  write_search({gland(100, 100)});
  for (const char* source : {"found", "found/regions.geojson"}) {
    const Outcome outcome = run(import_slide({"--annotations", scratch / source}));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("--reviewed"));
  }
  run_well(import_slide({"--annotations", scratch / "found", "--reviewed"}));
  EXPECT_EQ(rows().rows.size(), 1);
}

TEST_F(Review, CorrectionsThatALaterSearchSetAsideAreTaken) {
  write_search({gland(100, 100)});
  regions::write_geojson(scratch / "found/edited-0.geojson", std::vector<Region>{{{{0, 0, 50, 50}}, "Vessel"}}, {});
  run_well(import_slide({"--annotations", scratch / "found"}));
  ASSERT_EQ(rows().rows.size(), 1);
  EXPECT_THAT(rows().rows[0].expressions, ElementsAre("Vessel"));
}

TEST_F(Review, ARegionThatWasMovedFarIsKnownByItsIdAndTheLaterRoundWins) {
  write_search({gland(100, 100)});
  const regions::RegionFolder found{scratch / "found"};
  Region hit = found.record().regions.at(0);
  auto time = fs::file_time_type::clock::now();
  for (const double x : {300, 500}) {
    hit.box = gland(x, 100).box;
    regions::write_geojson(scratch / "found/regions.geojson", std::vector{hit}, {});
    // A copy of the folder may have its files' times in any order.
    fs::last_write_time(found.set_geojson_aside(), time -= std::chrono::hours(1));
  }
  write_search({gland(100, 100)});
  run_well(import_slide({"--annotations", scratch / "found"}));
  const datasets::Split split = datasets::with_boxes_only(rows());
  ASSERT_EQ(split.rows.size(), 1);
  EXPECT_EQ(split.rows[0].box.x1 + window_of(split.rows[0]).x1, 500);
  EXPECT_EQ(split.rows[0].region_id, hit.id);
}

TEST_F(Review, ATileHasARowForEveryTargetThatItShows) {
  std::vector<Region> crowd;
  for (int i = 0; i < 36; ++i) crowd.push_back(gland(50 * (i % 6), 50 * std::floor(i / 6.0)));
  regions::write_geojson(scratch / "a.geojson", crowd, {});
  run_well(import_slide());
  const datasets::Split split = rows();
  for (const datasets::Annotation& row : split.rows) {
    const auto shown = std::ranges::count_if(crowd, [&](const Region& target) {
      return intersection(target.box, window_of(row)).area() >= target.box.area() / 4;
    });
    EXPECT_EQ(std::ranges::count(split.rows, row.image, &datasets::Annotation::image), shown);
  }
}

TEST_F(Review, ALaterRoundAddsToEarlierTilesAndANormalSlideGivesNegativeRows) {
  regions::write_geojson(scratch / "a.geojson", std::vector{gland(0, 0)}, {});
  run_well(import_slide());
  const std::string first_round = read_file(scratch / "set/train.jsonl");
  regions::write_geojson(scratch / "a.geojson", std::vector{gland(60, 60)}, {});
  EXPECT_THAT(refusal(import_slide()), HasSubstr("--add"));
  for (int again = 0; again < 2; ++again) {
    run_well(import_slide({"--add"}));
    ASSERT_EQ(rows().rows.size(), 2);
    EXPECT_EQ(rows().rows[0].image, rows().rows[1].image);
  }
  EXPECT_EQ(read_file(scratch / "set/rounds/1/train.jsonl"), first_round);
  run_well({"pathvg", "import", "--normal", scratch / "normal.png", "--normal_tiles", "5", "--add", "--output_dir",
            scratch / "set"});
  EXPECT_EQ(rows().rows.size(), 7);
  EXPECT_EQ(rows().rows_with_boxes(), 2);
}

TEST_F(Review, OneSlideIsValidatedOnAnAreaThatTrainingNeverSees) {
  std::vector<Region> targets;
  for (int x = 50; x < 2000; x += 90) targets.insert(targets.end(), {gland(x, 400), gland(x, 490)});
  regions::write_geojson(scratch / "a.geojson", targets, {});
  run_well(import_slide());
  datasets::DataOptions options;
  options.data_root = scratch / "set";
  datasets::Split train = rows();
  const datasets::Split held =
      datasets::choose_validation(train, datasets::DataSet(options, datasets::read_jsonl_rows), "auto", 1);
  ASSERT_THAT(held.rows, Not(IsEmpty()));
  EXPECT_GT(train.rows.size(), 2 * held.rows.size());
  for (const datasets::Annotation& one : held.rows) {
    for (const datasets::Annotation& other : train.rows)
      EXPECT_EQ(intersection(window_of(one), window_of(other)).area(), 0);
  }
}

TEST_F(Review, AHandfulOfTargetsIsAllKeptForTraining) {
  std::vector<Region> targets;
  for (int x = 50; x < 2000; x += 300) targets.push_back(gland(x, 400));
  regions::write_geojson(scratch / "a.geojson", targets, {});
  run_well(import_slide());
  datasets::DataOptions options;
  options.data_root = scratch / "set";
  datasets::Split train = rows();
  EXPECT_THAT(datasets::choose_validation(train, datasets::DataSet(options, datasets::read_jsonl_rows), "auto", 1).rows,
              IsEmpty());
  EXPECT_EQ(train.rows.size(), rows().rows.size());
}

TEST_F(Review, ScoreComparesASearchWithAnnotations) {
  write_search({gland(100, 100), gland(900, 600)});
  regions::write_geojson(scratch / "a.geojson", std::vector{gland(104, 100), gland(300, 300), gland(500, 500)}, {});
  const Json scores = parse_json(run_well({"pathvg", "score", "--regions", scratch / "found/regions.json", "--truth",
                                           scratch / "a.geojson", "--json", "--output_dir", scratch / "found"})
                                     .out);
  EXPECT_EQ(scores["by_text"]["Gland"]["precision"], 0.5);
  EXPECT_DOUBLE_EQ(scores["by_text"]["Gland"]["recall"], 1.0 / 3);
  EXPECT_THAT(read_file(scratch / "found/score.html"), HasSubstr("<svg"));
}

}  // namespace
}  // namespace pathvg
