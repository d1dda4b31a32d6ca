// embed and search --encoder, with tiny encoders.
#include <ATen/ATen.h>
#include <opencv2/core.hpp>

#include <csignal>

#include "data/slide/slide_files.h"
#include "ml/encoders/clip_text.h"
#include "ml/encoders/pretrained_vit.h"
#include "ml/tiles/feature_file.h"
#include "support/process.h"
#include "support/tiny_encoders.h"

namespace pathvg {
namespace {

/// One tile's vector, worked out apart from the reading, batching and writing of tiles.
Tensor vector_of(const std::string& encoder, const image::Image& tile, encoders::Pooling pooling) {
  const at::NoGradGuard no_gradients;
  image::Image pixels = image::resize_image(tile, {32, 32}).clone();
  const Tensor rgb = at::from_blob(pixels.data, {1, 32, 32, 3}, at::kByte) / 255.0;
  const Tensor normalized = (rgb - at::tensor({0.7F, 0.6F, 0.5F})) / at::tensor({0.2F, 0.25F, 0.3F});
  return encoders::PretrainedVit::open(encoder).load()->embed(normalized.permute({0, 3, 1, 2}), pooling)[0];
}

class Embed : public testing::Test {
 protected:
  void draw(const std::string& name, const std::string& tissue = "1", const std::string& seed = "0") const {
    run_well({"pathvg", "synth", "--slide", scratch / name, "--slide_width", "2048", "--slide_height", "1024",
              "--tissue_share", tissue, "--seed", seed});
  }

  [[nodiscard]] Words embed(const std::string& slide, const std::string& folder, const Words& flags = {}) const {
    return Words{"pathvg",       "embed",          "--encoder", encoder, "--slide",     scratch / slide,
                 "--output_dir", scratch / folder, "--device",  "cpu",   "--precision", "fp32"} +
           flags;
  }

  [[nodiscard]] tiles::SlideFeatures features(const std::string& name) const {
    return tiles::read_feature_file(scratch / name);
  }

  Scratch scratch;
  std::string encoder = write_tiny_dinov2(scratch / "encoder");
};

TEST_F(Embed, EachRowIsTheVectorOfTheTileAtItsCornerAndGlassIsLeftOut) {
  // Three tiles by two, of which the last column is cut short and the first tile is bare glass.
  image::Image picture(128, 160);
  cv::RNG(1).fill(picture, cv::RNG::UNIFORM, cv::Scalar(150, 0, 100), cv::Scalar(255, 90, 200));
  picture(cv::Rect(0, 0, 64, 64)) = cv::Vec3b::all(255);
  image::write_image(scratch / "a.png", picture);
  run_well(embed("a.png", "out", {"--tile_size", "64", "--pooling", "class+mean", "--batch_size", "2"}));
  const auto [info, vectors, corners] = features("out/a.h5");
  ASSERT_TRUE(corners.equal(at::tensor({64, 0, 128, 0, 0, 64, 64, 64, 128, 64}).view({5, 2}).to(at::kDouble)));
  image::Image padded(128, 192, cv::Vec3b::all(255));
  picture.copyTo(padded(cv::Rect(0, 0, 160, 128)));
  // The last column is left out here, since its picture is scaled before it is padded.
  for (const int row : {0, 2, 3}) {
    const cv::Rect window(corners[row][0].item<int>(), corners[row][1].item<int>(), 64, 64);
    EXPECT_TRUE(
        at::allclose(vectors[row], vector_of(encoder, padded(window), encoders::Pooling::class_and_mean), 1e-4, 1e-4));
  }
  const image::Image edge = slide::Slide(scratch / "a.png").read({128, 64, 64, 64}, {64, 64});
  EXPECT_EQ(cv::norm(edge, padded(cv::Rect(128, 64, 64, 64))), 0);
  EXPECT_THAT(refusal(embed("a.png", "unscaled")), HasSubstr("--mpp"));
}

TEST_F(Embed, GigaPathSeesTheCentreOfATile) {
  image::Image picture(256, 256);
  cv::RNG(1).fill(picture, cv::RNG::UNIFORM, cv::Scalar(150, 0, 100), cv::Scalar(255, 90, 200));
  image::write_image(scratch / "a.png", picture);
  scratch.write("encoder/hub_id.txt", "prov-gigapath/prov-gigapath");
  run_well(embed("a.png", "out", {"--tile_size", "256"}));
  const image::Image centre = image::resize_image(picture, {37, 37})(cv::Rect(2, 2, 32, 32));
  EXPECT_TRUE(features("out/a.h5")
                  .features[0]
                  .allclose(vector_of(encoder, centre, encoders::Pooling::class_token), 1e-3, 1e-4));
}

TEST_F(Embed, ASlideThatHasChangedPastItsStartIsNotKept) {
  image::Image picture(768, 768, cv::Vec3b(200, 100, 180));
  image::write_image(scratch / "a.bmp", picture);
  run_well(embed("a.bmp", "out", {"--tile_size", "768"}));
  picture.rowRange(0, 8) = cv::Vec3b(90, 20, 120);  // A BMP file ends with its top rows.
  image::write_image(scratch / "a.bmp", picture);
  EXPECT_THAT(refusal(embed("a.bmp", "out", {"--tile_size", "768"})), HasSubstr("before it changed"));
}

TEST_F(Embed, TilesFollowTheMagnificationTheOverlapAndTheRegion) {
  draw("a.tif");
  const std::string region = scratch.write(
      "part.geojson", R"({"geometry": {"type": "Polygon", "coordinates": [[[0,0],[510,0],[510,250],[0,250]]]}})");
  for (int run = 0; const auto& [flags, side, count] :
                    std::vector<std::tuple<Words, int, int>>{{{}, 256, 32},
                                                             {{"--magnification", "10"}, 512, 8},
                                                             {{"--tile_size", "512", "--overlap", "0.5"}, 512, 21},
                                                             {{"--mpp", "0.25"}, 512, 8},
                                                             {{"--region", region}, 256, 2}}) {
    const std::string folder = std::to_string(++run);
    run_well(embed("a.tif", folder, flags));
    const tiles::FeatureFileInfo info = features(folder + "/a.h5").info;
    EXPECT_EQ(std::tie(info.side, info.tiles, info.width, info.slide_file), std::tuple(side, count, 16, "a.tif"))
        << run;
  }
}

TEST_F(Embed, RanksAndThreadsChangeNothingAndABadSlideStopsNoOther) {
  draw("slides/a.tif");
  draw("slides/b.tif", "1", "2");
  draw("slides/glass.tif", "0");
  scratch.write("slides/broken.svs", "no slide");
  EXPECT_EQ(run(embed("slides", "one", {"--threads", "2"})).status, 2);
  const Outcome ranks = run(embed("slides", "two", {"--nproc_per_node", "2", "--threads", "1"}));
  EXPECT_THAT(ranks.err, AllOf(HasSubstr("1 of 4 slides failed"), HasSubstr("no tissue was found")));
  for (const std::string name : {"a.h5", "b.h5"})
    EXPECT_TRUE(features("one/" + name).features.equal(features("two/" + name).features));
  EXPECT_FALSE(features("one/a.h5").features.equal(features("one/b.h5").features));
  EXPECT_EQ(features("two/glass.h5").features.sizes(), at::IntArrayRef({0, 16}));
}

TEST_F(Embed, AKillLosesNoFinishedSlideAndLeavesNoHalfOne) {
  for (const char* name : {"slides/a.tif", "slides/b.tif", "slides/c.tif"}) draw(name);
  const Words command = embed("slides", "out", {"--tile_size", "32", "--json"});
  Process killed(command);
  wait_until([&] { return fs::exists(scratch / "out/a.h5"); });
  killed.signal(SIGKILL);
  ASSERT_EQ(killed.finish().status, -SIGKILL);
  const std::string finished = read_file(scratch / "out/a.h5");
  for (const fs::path& file : files_in(scratch / "out", {".h5"}))
    EXPECT_EQ(tiles::read_feature_file(file).info.tiles, 2048);

  const Json again = parse_json(run_well(command).out)["slides"];
  EXPECT_EQ(again[0]["status"], "kept");
  EXPECT_EQ(again[2]["status"], "embedded");
  EXPECT_TRUE(read_file(scratch / "out/a.h5") == finished);
  EXPECT_THAT(names_in(scratch / "out"), ElementsAre(".pathvg-files", "a.h5", "b.h5", "c.h5"));
}

TEST_F(Embed, FinishedFeaturesAreNeverReplacedAndACopyOfTheSlideKeepsThem) {
  draw("a.tif");
  draw("other/a.tif", "1", "2");
  const Words command = embed("a.tif", "out", {"--precision", "bf16"});
  run_well(command);
  const std::string finished = read_file(scratch / "out/a.h5");
  for (const Words& other : {Words{"--pooling", "class+mean"},
                             {"--magnification", "10"},
                             {"--precision", "fp32"},
                             {"--encoder", write_tiny_clip(scratch / "clip")}})
    EXPECT_THAT(refusal(command + other), HasSubstr("another encoder or with other settings"));
  for (const Words& other : {command + Words{"--mpp", "0.25"}, embed("other/a.tif", "out", {"--precision", "bf16"})})
    EXPECT_THAT(refusal(other), HasSubstr("another slide of that name"));

  scratch.write("copy/a.tif", read_file(scratch / "a.tif"));
  const Outcome again = run_well(embed("copy/a.tif", "out", {"--precision", "auto"}));
  EXPECT_THAT(again.out, HasSubstr("kept"));
  EXPECT_THAT(again.err, HasSubstr("precision bf16"));
  EXPECT_TRUE(read_file(scratch / "out/a.h5") == finished);
}

TEST_F(Embed, ASlideWithUnreadableTilesIsTriedAgain) {
  draw("a.tif");
  const std::string whole = read_file(scratch / "a.tif");
  damage_tile(scratch / "a.tif", 300, 300);
  // At this size, the tiles are read from level 0, which is the damaged one.
  const Words command = embed("a.tif", "out", {"--imsize", "160"});
  for (int attempt = 0; attempt < 2; ++attempt) EXPECT_THAT(refusal(command), HasSubstr("tiles could not be read"));
  EXPECT_THAT(features("out/a.h5").info.tiles, AllOf(testing::Gt(20), testing::Lt(32)));
  scratch.write("a.tif", whole);
  run_well(command);
  EXPECT_EQ(features("out/a.h5").info.tiles, 32);
}

TEST_F(Embed, AFullDiskIsAnErrorAndLeavesNoFile) {
  draw("a.tif");
  const Outcome outcome =
      run(Words{"bash", "-c", R"(ulimit -f 20; exec "$@")", "-"} + embed("a.tif", "out", {"--tile_size", "32"}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("cannot be written"), Not(HasSubstr("HDF5-DIAG"))));
  EXPECT_THAT(names_in(scratch / "out"), IsEmpty());
}

TEST_F(Embed, SearchRanksWholeTilesByTheirCosineWithTheTextAndSaysSo) {
  draw("a.tif");
  const std::string clip = write_tiny_clip(scratch / "clip");
  const Words search{"pathvg", "search",   "--slide", scratch / "a.tif", "--output_dir", scratch / "found", "--text",
                     "Gland",  "--device", "cpu",     "--precision",     "fp32",         "--tile_size",     "256"};
  EXPECT_THAT(run_well(search + Words{"--encoder", clip}).err, HasSubstr("tile scores and not tight boxes"));
  const Json found = read_json(scratch / "found/regions.json");
  EXPECT_EQ(found["scores"], "tiles");
  EXPECT_THAT(read_file(scratch / "found/summary.csv"), HasSubstr("found,true,,0.524288,,"))
      << "no area and no density";
  EXPECT_THAT(read_file(scratch / "found/report.html"),
              AllOf(HasSubstr("not tight boxes"), Not(HasSubstr("confiden"))));
  ASSERT_EQ(found["regions"].size(), 20);

  const slide::Slide slide(scratch / "a.tif");
  const Tensor text = encoders::PretrainedClipText(clip).embed("Gland");
  double above = 1;
  for (const Json& region : found["regions"]) {
    const auto [x1, y1, x2, y2] = region["box"].get<std::array<int, 4>>();
    EXPECT_EQ(std::pair(x2 - x1, y2 - y1), std::pair(256, 256));
    const Tensor tile = vector_of(clip, slide.read({x1, y1, 256, 256}, {32, 32}), encoders::Pooling::class_token);
    EXPECT_NEAR(region["score"], at::cosine_similarity(tile, text, 0).item<double>(), 1e-4);
    EXPECT_LE(region["score"], std::exchange(above, region["score"]));
  }
  EXPECT_THAT(refusal(search + Words{"--encoder", encoder}), HasSubstr("reads no texts"));
  EXPECT_THAT(refusal(search + Words{"--encoder", clip, "--checkpoint", "run"}), HasSubstr("only one of"));
}

}  // namespace
}  // namespace pathvg
