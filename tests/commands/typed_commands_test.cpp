// The commands as functions, called in the test's own process.

#include <ATen/Parallel.h>
#include <nlohmann/json.hpp>

#include <csignal>
#include <future>
#include <mutex>

#include "base/core/observer.h"
#include "base/core/signals.h"
#include "commands/commands.h"
#include "commands/train.h"
#include "pathvg/infer/predictor.h"
#include "support/tiny_runs.h"

namespace pathvg {
namespace {

class RecordingObserver final : public Observer {
 public:
  void on_log(LogLevel /*level*/, const std::string& message) override {
    const std::scoped_lock lock(mutex_);
    log += message + "\n";
  }
  void on_progress(const ProgressReport& report) override {
    if (report.label == "training") steps = report.done;
    if (report.label == "training") progress_line = report.status();
  }
  int stop_signal() override { return steps == stop_after ? SIGINT : 0; }

  std::string log;
  std::string progress_line;
  int64_t steps = 0;
  int64_t stop_after = -1;

 private:
  std::mutex mutex_;
};

class TypedCommands : public TinyRuns {
 protected:
  Json call(const std::string& command, const Json& flags) {
    const ObserverScope observing(observer);
    return commands::command_named(command).run({flags});
  }
  Json train_dense(int steps = 4) {
    return call("train", {{"config", source_path("tests/support/tiny.json")},
                          {"data_root", scratch / "data"},
                          {"output_dir", scratch / "run"},
                          {"model", "dense"},
                          {"aug_window", 0.3},
                          {"max_steps", steps}});
  }

  RecordingObserver observer;
};

TEST_F(TypedCommands, TrainEvaluateAndSearchReturnTheirResultsAndPrintNothing) {
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  const Json trained = train_dense();
  const Json scores = call(
      "eval", {{"checkpoint", trained["best_checkpoint"]}, {"test_split", "val"}, {"device", "cpu"}, {"threads", 1}});
  const std::vector<std::string> run_files = names_in(scratch / "run");
  const Json found = call("search", {{"checkpoint", scratch / "run"},
                                     {"slide", scratch / "data/images/val_00000.jpg"},
                                     {"text", "Gland"},
                                     {"tile_size", 48},
                                     {"min_score", 0},
                                     {"top_k", 2}});
  EXPECT_EQ(testing::internal::GetCapturedStderr() + testing::internal::GetCapturedStdout(), "");

  EXPECT_EQ(trained["steps"], 4);
  EXPECT_EQ(scores["results"]["splits"]["val"]["Mean_iou"], trained["metrics"].back()["val"]["Mean_iou"]);
  EXPECT_EQ(found["slides"][0]["status"], "found");
  ASSERT_EQ(found["regions"]["rows"].size(), 2);
  EXPECT_EQ(found["regions"]["rows"][0][1], "Gland");
  EXPECT_THAT(observer.log, HasSubstr("step 4/4"));
  EXPECT_THAT(names_in(scratch.path()), ElementsAre("data", "run"));
  EXPECT_EQ(names_in(scratch / "run"), run_files);
}

TEST_F(TypedCommands, AnObserverStopsTrainingAndTheNextCallGoesOn) {
  observer.stop_after = 2;
  EXPECT_THROW(train_dense(), Stopped);
  observer.stop_after = -1;
  train_dense();
  EXPECT_THAT(observer.log, HasSubstr("resuming " + scratch / "run" + " after step 2"));
  run_well(train("program", {"--model", "dense", "--aug_window", "0.3"}));
  expect_same_run("run", "program");
}

TEST(Predictors, WithOtherPrecisionAndThreadsEachGiveWhatTheyGiveAlone) {
  const std::string model = source_path("tests/formats/v1/dense.safetensors");
  const std::string image = source_path("tests/formats/v1/images/train_00000.jpg");
  const auto alone = [&](const char* precision, const char* threads) {
    return Json::parse(run_well({"pathvg", "predict", "--checkpoint", model, "--image", image, "--text", "Gland",
                                 "--json", "--device", "cpu", "--precision", precision, "--threads", threads})
                           .out)["pred_box"];
  };
  const auto box_of = [&](const Predictor& predictor) {
    const auto [x1, y1, x2, y2] = predictor.locate(image, "Gland").box;
    return Json{x1, y1, x2, y2};
  };
  const Json exact = alone("fp32", "1");
  const Json rounded = alone("bf16", "3");
  ASSERT_NE(exact, rounded);

  const int host_threads = at::get_num_threads();
  const Predictor first(model, {.device = "cpu", .precision = "fp32", .threads = 1});
  const Predictor second(model, {.device = "cpu", .precision = "bf16", .threads = 3});
  auto on_other_thread = std::async(std::launch::async, [&] { return box_of(second); });
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(box_of(first), exact);
    EXPECT_EQ(box_of(second), rounded);
  }
  EXPECT_EQ(on_other_thread.get(), rounded);
  EXPECT_EQ(at::get_num_threads(), host_threads);
}

TEST_F(TypedCommands, TheProgressLineShowsTheLatestLoss) {
  const double loss = train_dense(5)["metrics"][0]["loss"];
  EXPECT_THAT(observer.progress_line, testing::EndsWith(fmt::format("left, loss {:.4f}", loss)));
}

TEST_F(TypedCommands, APredictorTakesImagesInMemory) {
  const Predictor predictor(train_dense()["best_checkpoint"].get<std::string>(), {.device = "cpu"});
  const std::string file = scratch / "data/images/testA_00000.jpg";
  image::Image pixels = image::read_image(file);
  const Box expected = predictor.locate(file, "Gland").box;
  EXPECT_EQ(predictor.locate({pixels.data, {64, 64}}, "Gland").box, expected);
  for (cv::Vec3b& pixel : pixels) std::swap(pixel[0], pixel[2]);
  EXPECT_NE(predictor.locate({pixels.data, {64, 64}}, "Gland").box, expected);
  const ImageView bgr{.pixels = pixels.data + 2, .size = {64, 64}, .channel_stride = -1};
  EXPECT_EQ(predictor.predict(bgr, {{"Gland"}})[0].boxes[0].box, expected);
  EXPECT_THAT(refusal([&] { std::ignore = predictor.locate({nullptr, {64, 64}}, "Gland"); }), HasSubstr("empty"));
  EXPECT_THAT(refusal([&] { std::ignore = predictor.locate({pixels.data, {8, 8}, 2}, "Gland"); }), HasSubstr("not 2"));
}

}  // namespace
}  // namespace pathvg
