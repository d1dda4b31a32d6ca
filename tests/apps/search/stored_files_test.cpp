#include <ATen/ops/ones.h>
#include <fmt/format.h>

#include "apps/search/journal.h"
#include "data/regions/geojson.h"
#include "grounding/models/visual_encoder.h"
#include "ml/tiles/feature_store.h"
#include "support/files.h"
#include "support/random_values.h"

namespace pathvg {
namespace {

TEST(GeoJson, AnyRegionsComeBack) {
  const Scratch scratch;
  Random random(1, Stream::tiling);
  std::vector<Region> regions(200);
  for (Region& region : regions)
    region = {{random_box({100'000, 80'000}, random)}, random_text(random), random.uniform()};
  regions::write_geojson(scratch / "a", regions, {300, 700});
  const std::vector<regions::Outline> read = regions::read_outlines(scratch / "a", {300, 700});
  ASSERT_EQ(read.size(), regions.size());
  for (size_t i = 0; i < read.size(); ++i) {
    EXPECT_LT(largest_difference(read[i].box, regions[i].box), 1e-6);
    EXPECT_EQ(read[i].classification, regions[i].text);
  }
  EXPECT_NEAR(regions::read_outlines(scratch / "a", {})[0].box.y1, regions[0].box.y1 - 700, 1e-6);
}

TEST(GeoJson, ReadsQuPathsFormsAndHoles) {
  const Scratch scratch;
  const std::string feature =
      R"({"type": "Feature", "properties": {"name": "Nest", "classification": {"name": "Tumor"}},
    "geometry": {"type": "Polygon", "coordinates": [[[0,0],[9,0],[9,9],[0,9],[0,0]], [[4,4],[6,4],[6,6],[4,6],[4,4]]]}})";
  const std::string point = R"({"type": "Feature", "geometry": {"type": "Point", "coordinates": [1, 1]}})";
  for (const std::string& text :
       {feature, fmt::format("[{},{}]", point, feature), "{\"features\": [" + feature + "]}"}) {
    const std::vector<regions::Outline> read = regions::read_annotated_areas(scratch.write("a", text), {});
    ASSERT_EQ(read.size(), 1);
    EXPECT_EQ(read[0].name + read[0].classification, "NestTumor");
    EXPECT_TRUE(read[0].contains({2, 2}));
    EXPECT_FALSE(read[0].contains({5, 5}));
  }
  EXPECT_THAT(refusal([&] { regions::read_outlines(scratch.write("a", "[7]"), {}); }), HasSubstr("feature 1"));
}

const std::vector<std::string> dense_features{"stride8", "stride16", "tokens", "position"};

slide::Tile tile_at(int x) { return {{x, 0, 64, 64}, 64}; }

TEST(Journal, KeepsWholeLinesUnderTheSameKey) {
  const Scratch scratch;
  const fs::path path = scratch / "progress.jsonl";
  {
    search::Journal journal(path, "key", 1);
    for (const int x : {0, 48}) journal.add({tile_at(x), {{{{1.0 / 3, 2, 3, 4}, 0.7}}}});
  }
  fs::resize_file(path, fs::file_size(path) - 5);
  const search::Journal again(path, "key", 1);
  ASSERT_NE(again.find(tile_at(0)), nullptr);
  EXPECT_EQ(again.find(tile_at(0))->boxes[0][0].box, (Box{1.0 / 3, 2, 3, 4}));
  EXPECT_EQ(again.find(tile_at(48)), nullptr);
  EXPECT_EQ(search::Journal(path, "other", 1).find(tile_at(0)), nullptr);
}

TEST(FeatureStore, StaysUnderItsCapByDroppingOtherSlidesFirst) {
  const Scratch scratch;
  const Tensor map = at::ones({1, 10, 10, 10});
  const TensorMap features = grounding::ImageFeatures{{{map, 2 * map}}, {map, {}, map}}.to_tensors();
  constexpr uintmax_t room_for_two = 40'000;
  tiles::FeatureStore older(scratch.path(), "older", room_for_two, fs::file_time_type::max());
  older.add(tile_at(0), features);
  tiles::FeatureStore store(scratch.path(), "newer", room_for_two, fs::file_time_type::max());
  store.add(tile_at(0), features);
  EXPECT_TRUE(older.find(tile_at(0), dense_features, at::kCPU));
  for (const int x : {1, 2}) store.add(tile_at(x), features);
  EXPECT_FALSE(older.find(tile_at(0), dense_features, at::kCPU));
  EXPECT_FALSE(store.find(tile_at(2), dense_features, at::kCPU));
  EXPECT_TRUE(
      grounding::ImageFeatures::from_tensors(store.find(tile_at(1), dense_features, at::kCPU).value_or(TensorMap()))
          .maps.levels.at(1)
          .equal(2 * map));

  tiles::FeatureStore same_run(scratch.path(), "same_run", room_for_two, fs::file_time_type::min());
  same_run.add(tile_at(0), features);
  EXPECT_FALSE(same_run.find(tile_at(0), dense_features, at::kCPU));
  EXPECT_TRUE(store.find(tile_at(1), dense_features, at::kCPU));
}

TEST(SearchFormats, Version1Opens) {
  const Scratch scratch;
  fs::copy(source_path("tests/formats/search-v1"), scratch.path(), fs::copy_options::recursive);
  const search::Journal journal(scratch / "progress.jsonl", "key", 1);
  ASSERT_NE(journal.find(tile_at(48)), nullptr);
  EXPECT_EQ(journal.find(tile_at(48))->boxes[0][0].box, (Box{50, 2, 60, 4}));
  const tiles::FeatureStore store(scratch.path(), "key", 10'000, {});
  EXPECT_TRUE(
      grounding::ImageFeatures::from_tensors(store.find(tile_at(48), dense_features, at::kCPU).value_or(TensorMap()))
          .maps.levels.at(0)
          .equal(at::ones({1, 3, 1, 2})));
}

TEST(Journal, ReplacesNeitherANewerOneNorAnotherFile) {
  const Scratch scratch;
  for (const auto& [text, cause] :
       {std::pair{R"({"version": 2, "key": "a"})", "upgrade"}, {"my own", "not written by"}})
    EXPECT_THAT(refusal([&] { const search::Journal journal(scratch.write("a", text), "key", 1); }), HasSubstr(cause));
}

TEST(Tiling, AHopelessGridIsRefusedFromTheSlidesSizeAlone) {
  EXPECT_THAT(refusal([] { slide::refuse_hopeless_grid({0, 0, 100'000, 80'000}, 32, 0.25); }), HasSubstr("limit"));
  EXPECT_EQ(refusal([] { slide::refuse_hopeless_grid({0, 0, 100'000, 80'000}, 128, 0.25); }), "accepted");
}

}  // namespace
}  // namespace pathvg
