#include <ATen/Parallel.h>
#include <nlohmann/json.hpp>
#include <opencv2/core.hpp>

#include "base/core/prefetcher.h"
#include "data/synth/stain.h"
#include "ml/device/loader.h"
#include "ml/pipeline/batch.h"
#include "ml/pipeline/training_set.h"
#include "support/files.h"

namespace pathvg {
namespace {

constexpr int test_canvas = 128;

/// A red target in the upper right, and a green relative at the bottom.
pipeline::Scene marked_scene(const std::string& text) {
  pipeline::Scene scene{image::Image(150, 200, cv::Vec3b()), {text}, {{130, 10, 190, 50}}, {{20, 110, 50, 140}}};
  scene.image(cv::Rect(130, 10, 60, 40)) = cv::Vec3b(255, 0, 0);
  scene.image(cv::Rect(20, 110, 30, 30)) = cv::Vec3b(0, 255, 0);
  return scene;
}

/// In canvas fractions; empty if the channel is dark everywhere.
Box bright_part(const pipeline::Sample& sample, int channel) {
  Box box{1, 1, 0, 0};
  for (int y = 0; y < sample.pixels.rows; ++y) {
    for (int x = 0; x < sample.pixels.cols; ++x) {
      if (sample.pixels(y, x)[channel] < 128) continue;
      const double left = 1.0 * (sample.placement.left + x) / test_canvas;
      const double top = 1.0 * (sample.placement.top + y) / test_canvas;
      box = {std::min(box.x1, left), std::min(box.y1, top), std::max(box.x2, left + 1.0 / test_canvas),
             std::max(box.y2, top + 1.0 / test_canvas)};
    }
  }
  return box;
}

TEST(Augmentation, TheBoxFollowsItsPixelsAndNegativesShowNoRelative) {
  int negatives = 0;
  for (int seed = 0; seed < 300; ++seed) {
    Random random(seed, Stream::augmentation);
    const pipeline::Sample sample = pipeline::augmented_sample(marked_scene("red"), test_canvas,
                                                               {.color = false, .turn = true, .window = 0.5}, random);
    EXPECT_LE(sample.placement.left + sample.pixels.cols, test_canvas);
    EXPECT_LE(sample.placement.top + sample.pixels.rows, test_canvas);
    if (sample.targets.empty()) {
      ++negatives;
      EXPECT_EQ(bright_part(sample, 0).area() + bright_part(sample, 1).area(), 0) << seed;
    } else {
      const auto [x1, y1, x2, y2] = sample.targets[0];
      EXPECT_GT(iou(bright_part(sample, 0), {x1, y1, x2, y2}), 0.85) << seed;
    }
  }
  EXPECT_GT(negatives, 20);
}

TEST(Augmentation, ASurroundedWindowFillsTheImageAndRepeatsNoAnswer) {
  std::array<int, 2> negatives_without_and_with_glass{};
  for (int seed = 0; seed < 300; ++seed) {
    Random random(seed, Stream::augmentation);
    const pipeline::Sample sample = pipeline::augmented_sample(
        marked_scene("red"), test_canvas, {.scale = false, .color = false, .window = 1, .surround = true}, random);
    EXPECT_EQ(sample.pixels.cols, test_canvas);
    const bool has_glass = bright_part(sample, 2).area() > 0;
    if (sample.targets.empty()) ++negatives_without_and_with_glass[has_glass ? 1 : 0];
    if (has_glass) continue;
    if (sample.targets.empty()) {
      EXPECT_EQ(bright_part(sample, 0).area() + bright_part(sample, 1).area(), 0) << seed;
    } else {
      const auto [x1, y1, x2, y2] = sample.targets[0];
      EXPECT_GT(iou(bright_part(sample, 0), {x1, y1, x2, y2}), 0.85) << seed;
    }
  }
  EXPECT_THAT(negatives_without_and_with_glass, testing::Each(testing::Gt(20)));
}

TEST(Augmentation, TheWordsFollowTheBox) {
  std::set<std::string> seen;
  for (int seed = 0; seed < 60; ++seed) {
    Random random(seed, Stream::augmentation);
    const pipeline::Sample sample = pipeline::augmented_sample(marked_scene("upper right"), test_canvas,
                                                               {.translate = false, .turn = true}, random);
    const CanvasBox box = sample.targets.at(0);
    EXPECT_EQ(sample.texts[0], std::string(box.y1 < 0.5 ? "upper " : "lower ") + (box.x1 < 0.5 ? "left" : "right"));
    EXPECT_EQ(sample.placement.image.width * sample.placement.image.height, 200 * 150)
        << "a text with a position forbids a crop";
    seen.insert(sample.texts[0]);
  }
  EXPECT_EQ(seen.size(), 4);
}

TEST(Augmentation, ATextThatCannotBeTurnedHoldsBackOnlyItsOwnRow) {
  const auto moved = [](const std::string& text) {
    int count = 0;
    for (int seed = 0; seed < 40; ++seed) {
      Random random(seed, Stream::augmentation);
      const pipeline::Sample sample = pipeline::augmented_sample(
          marked_scene(text), test_canvas, {.scale = false, .crop = false, .color = false, .turn = true}, random);
      const Box red = bright_part(sample, 0);
      const Box green = bright_part(sample, 1);
      if (red.x1 < green.x1 || red.y1 > green.y1) ++count;
    }
    return count;
  };
  EXPECT_EQ(moved("red at 2 o'clock"), 0);
  EXPECT_GT(moved("red"), 20);
}

TEST(Stain, ChangesTissueButHardlyGlass) {
  image::Image image(1, 2, cv::Vec3b(255, 255, 255));
  image(0, 1) = {80, 60, 150};
  synth::restain_as_ihc(image);
  EXPECT_EQ(image(0, 0), cv::Vec3b(255, 255, 255));
  EXPECT_GT(image(0, 1)[0], image(0, 1)[2]) << "blue becomes brown";
}

TEST(TrainingSet, DependsOnSeedEpochAndRowAndGathersTargets) {
  const Scratch scratch;
  image::write_image(scratch / "a.png", marked_scene("").image);
  datasets::Split split;
  for (const char* text : {"left gland", "fat", "left gland"}) {
    datasets::Annotation& row = split.rows.emplace_back();
    row.expressions = {text};
    row.box = {10.0 * static_cast<double>(split.rows.size()), 0, 100, 100};
    row.file = scratch / "a.png";
  }
  const pipeline::TrainingSet set(split, test_canvas, {}, 1);
  const auto corner = [](const pipeline::Sample& sample) { return sample.targets[0].x1; };
  EXPECT_EQ(set.sample(0, 0).targets.size(), 2);
  EXPECT_EQ(set.sample(1, 0).targets.size(), 1);
  EXPECT_EQ(cv::norm(set.sample(0, 3).pixels, pipeline::TrainingSet(split, test_canvas, {}, 1).sample(0, 3).pixels), 0);
  EXPECT_NE(corner(set.sample(0, 3)), corner(set.sample(0, 4)));
  EXPECT_NE(corner(set.sample(0, 3)), corner(pipeline::TrainingSet(split, test_canvas, {}, 2).sample(0, 3)));
}

TEST(Prefetcher, AWorkerStaysOneThread) {
  const int before = at::get_num_threads();
  at::set_num_threads(2);
  EXPECT_EQ(device::Loader<int>(0, 1, [](int64_t) { return at::get_num_threads(); }, 1).next(), 1);
  at::set_num_threads(before);
}

TEST(Prefetcher, KeepsOrderAndPassesErrorsOn) {
  const auto make = [](int64_t index) {
    if (index == 30) throw InputError("bad batch");
    pipeline::Batch batch;
    batch.text.longest = index;
    return batch;
  };
  for (const int workers : {0, 1, 5}) {
    Prefetcher<pipeline::Batch> loader(2, 40, make, workers);
    for (int index = 2; index < 30; ++index) EXPECT_EQ(loader.next().text.longest, index);
    EXPECT_EQ(refusal([&] { loader.next(); }), "bad batch");
  }
}

TEST(TrainingSet, DrawsAmongExpressionsOrTakesTheFirst) {
  const Scratch scratch;
  image::write_image(scratch / "a.png", marked_scene("").image);
  datasets::Split split;
  split.rows.push_back(
      datasets::parse_annotation({{"image", "a"}, {"bbox", {0, 0, 99, 99}}, {"expression", {"first", "second"}}}));
  split.rows[0].file = scratch / "a.png";
  const auto texts_seen = [&](bool draws) {
    const pipeline::TrainingSet set(split, test_canvas, {.expression = draws}, 1);
    std::set<std::string> texts;
    for (int epoch = 0; epoch < 20; ++epoch) texts.insert(set.sample(0, epoch).texts[0]);
    return texts;
  };
  EXPECT_THAT(texts_seen(true), ElementsAre("first", "second"));
  EXPECT_THAT(texts_seen(false), ElementsAre("first"));
}

TEST(TrainingSet, ALargeJpegIsDecodedSmallerButNeverBelowItsDrawnSize) {
  const Scratch scratch;
  image::Image image(1024, 1024, cv::Vec3b());
  image(cv::Rect(600, 100, 300, 200)) = cv::Vec3b(255, 0, 0);
  image::write_image(scratch / "a.jpg", image);
  datasets::Split split;
  split.rows.push_back(
      datasets::parse_annotation({{"image", "a"}, {"bbox", {600, 100, 900, 300}}, {"expression", "upper right"}}));
  split.rows[0].file = scratch / "a.jpg";
  const pipeline::TrainingSet set(split, test_canvas, {.color = false}, 1);
  for (int epoch = 0; epoch < 10; ++epoch) {
    const pipeline::Sample sample = set.sample(0, epoch);
    EXPECT_EQ(sample.placement.image.width, 128);
    const auto [x1, y1, x2, y2] = sample.targets[0];
    EXPECT_GT(iou(bright_part(sample, 0), {x1, y1, x2, y2}), 0.85);
  }
}

}  // namespace
}  // namespace pathvg
