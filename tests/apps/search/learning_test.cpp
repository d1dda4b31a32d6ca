// The whole way with a model that has learned something: seeded, small, and on synthetic tissue.

#include <nlohmann/json.hpp>

#include "base/geometry/box_json.h"
#include "data/regions/geojson.h"
#include "support/files.h"
#include "support/process.h"

namespace pathvg {
namespace {

class TrainedModel : public testing::Test {
 protected:
  /// One search, with the number of the slide's glands that it covers at IoU 0.5 as "glands_found".
  [[nodiscard]] Json search_for_glands(const std::string& folder, const Words& flags) const {
    run_well(Words{"pathvg", "search", "--checkpoint", scratch / "run", "--slide", scratch / "a.tif", "--text", "Gland",
                   "--output_dir", scratch / folder} +
             hardware + flags);
    Json result = read_json(scratch / (folder + "/regions.json"));
    result["glands_found"] = std::ranges::count_if(glands(), [&](const Box& gland) {
      return std::ranges::any_of(result["regions"],
                                 [&](const Json& region) { return iou(parse_box(region["box"], "box"), gland) > 0.5; });
    });
    return result;
  }

  [[nodiscard]] std::vector<Box> glands() const {
    std::vector<Box> boxes;
    for (const regions::Outline& outline : regions::read_outlines(scratch / "a.geojson", {})) {
      if (outline.classification == "Gland") boxes.push_back(outline.box);
    }
    return boxes;
  }

  /// The manual's recipe for one slide, shortened. Returns the scores of the search on another slide.
  [[nodiscard]] Json learn_from_one_slide() const {
    for (const auto& [name, seed] : {std::pair{"first.tif", "3"}, {"second.tif", "4"}})
      run_well({"pathvg", "synth", "--slide", scratch / name, "--seed", seed});
    run_well({"pathvg", "import", "--slide", scratch / "first.tif", "--output_dir", scratch / "set"});
    const Words tune{"pathvg",      "train",         "--config",     source_path("configs/finetune.json"),
                     "--init_from", scratch / "run", "--data_root",  scratch / "set",
                     "--max_steps", "500",           "--output_dir", scratch / "tuned"};
    EXPECT_EQ(Process(tune + hardware).finish(/*patience_seconds=*/400).status, 0);
    run_well(Words{"pathvg", "search", "--checkpoint", scratch / "tuned", "--slide", scratch / "second.tif", "--text",
                   "Gland", "--output_dir", scratch / "found"} +
             hardware);
    return Json::parse(
        run_well({"pathvg", "score", "--regions", scratch / "found", "--truth", scratch / "second.geojson", "--json"})
            .out);
  }

  Scratch scratch;
  Words hardware{"--device", "cpu", "--precision", "fp32", "--threads", "1"};
};

TEST_F(TrainedModel, FindsItsTargetsInImagesAndSlidesAndLearnsFromOneSlide) {
  run_well({"pathvg", "synth", "--output_dir", scratch / "data", "--train_images", "300", "--test_images", "30",
            "--image_size", "128"});
  const Words train{"pathvg",       "train",
                    "--config",     source_path("configs/demo_search.json"),
                    "--data_root",  scratch / "data",
                    "--output_dir", scratch / "run",
                    "--imsize",     "96",
                    "--max_steps",  "600",
                    "--aug_window", "0.4"};
  ASSERT_EQ(Process(train + hardware).finish(/*patience_seconds=*/800).status, 0);
  run_well(Words{"pathvg", "eval", "--checkpoint", scratch / "run", "--test_split", "testA", "--text_alone"} +
           hardware);
  const Json scores = read_json(scratch / "run/eval_results/eval_results.json");
  EXPECT_GT(scores["splits"]["testA"]["Acc@0.50"], 0.7);
  EXPECT_LT(scores["text_alone"]["testA"]["Acc@0.50"], 0.1);

  run_well({"pathvg", "synth", "--slide", scratch / "a.tif", "--slide_width", "6144", "--slide_height", "6144",
            "--tissue_share", "1", "--density", "0.1"});
  const Json full = search_for_glands("full", {});
  const Json quick = search_for_glands("quick", {"--coarse_to_fine"});
  ASSERT_GE(glands().size(), 2);
  EXPECT_EQ(full["glands_found"], glands().size());
  EXPECT_EQ(quick["glands_found"], glands().size());
  EXPECT_LT(2 * quick["tiles"]["read"].get<int>(), full["tiles"]["read"]);
  EXPECT_THAT(full["trace"], IsEmpty());
  EXPECT_THAT(quick["trace"], Not(IsEmpty()));

  const Json glands = learn_from_one_slide();
  EXPECT_GE(glands.at("precision"), 0.85) << glands;
  EXPECT_GE(glands.at("recall"), 0.85) << glands;
}

}  // namespace
}  // namespace pathvg
