// Grounding models over a foundation encoder, through the program.
#include <csignal>

#include "ml/encoders/pretrained_vit.h"
#include "ml/tensors/safetensors.h"
#include "support/tiny_encoders.h"
#include "support/tiny_runs.h"

namespace pathvg {
namespace {

class VitTraining : public TinyRuns {
 protected:
  /// With only flips and turns, under which a frozen encoder's features are kept.
  [[nodiscard]] Words train_on_views(const std::string& name, const Words& flags = {}) const {
    return train(name, Words{"--backbone", encoder, "--model", "dense", "--freeze_epochs", "0", "--aug_scale", "false",
                             "--aug_crop", "false", "--aug_color", "false", "--aug_translate", "false", "--aug_turn",
                             "--aug_features", "0.3"} +
                           flags);
  }

  /// The names of the encoder's tensors that differ from the pretrained ones.
  [[nodiscard]] Words changed_in(const std::string& name) const {
    const TensorMap saved = tensors::read_safetensors(last(name)).tensors;
    Words changed;
    for (const auto& [key, tensor] : encoders::PretrainedVit::open(encoder).weights) {
      if (!saved.at("model.visual.backbone.vit." + key).equal(tensor)) changed.push_back(key);
    }
    return changed;
  }

  std::string encoder = write_tiny_dinov2(scratch / "Encoder");
};

TEST_F(VitTraining, EveryModelTrainsOnItAndItsCheckpointStandsAlone) {
  for (const char* model : {"dense", "transcp", "pknet"}) {
    const Outcome trained = run_well(train(model, {"--backbone", encoder, "--model", model}));
    EXPECT_THAT(trained.err, Not(HasSubstr("keeping the features")));
    EXPECT_THAT(changed_in(model), IsEmpty());
  }
  fs::remove_all(encoder);
  for (const char* model : {"dense", "transcp", "pknet"}) run_well(eval(model, {"--test_split", "testA"}));
  run_well(eval("dense", {"--test_split", "testA", "--imsize", "80"}));
  EXPECT_THAT(refusal(eval("dense", {"--imsize", "72"})), HasSubstr("a multiple of 16"));
  run_well({"pathvg", "train", "--resume", scratch / "dense", "--max_steps", "5"});
  const Json model = parse_json(tensors::read_safetensors(best("dense")).metadata["pathvg.model"]);
  EXPECT_FLOAT_EQ(model["colour_mean"][0], 0.7F);

  run_well({"pathvg", "export", "--checkpoint", best("dense"), "--output", scratch / "shared.safetensors"});
  EXPECT_THAT(read_file(scratch / "shared.safetensors"), Not(HasSubstr(scratch.path())));
  EXPECT_THAT(refusal({"pathvg", "export", "--checkpoint", best("transcp"), "--output", scratch / "released.pth"}),
              HasSubstr("no vision transformer"));
}

TEST_F(VitTraining, OnlyTheLastBlocksLearnOnAnyNumberOfRanks) {
  for (const char* ranks : {"1", "2"}) {
    const Outcome trained = run_well(train_on_views(ranks, {"--trained_blocks", "1", "--nproc_per_node", ranks}));
    EXPECT_THAT(trained.err, Not(HasSubstr("keeping the features")));
    EXPECT_THAT(changed_in(ranks), AllOf(Not(IsEmpty()), testing::Each(testing::StartsWith("blocks.1."))));
  }
}

TEST_F(VitTraining, KeptFeaturesChangeTheLossOnlyByRounding) {
  const auto loss_with = [&](const std::string& gigabytes, const char* message) {
    const Words flags{"--feature_cache_gb", gigabytes, "--pyramid_scale", "1", "--max_steps", "3"};
    EXPECT_THAT(run_well(train_on_views(gigabytes, flags)).err, HasSubstr(message));
    return read_rows(scratch / (gigabytes + "/metrics.jsonl")).back()["loss"].get<double>();
  };
  EXPECT_NEAR(loss_with("1", "keeping the features"), loss_with("0", "are not kept"), 0.02);
}

TEST_F(VitTraining, ResumesExactlyThoughItsKeptFeaturesAreGone) {
  const Words flags{"--max_steps", "60"};
  run_well(train_on_views("whole", flags));
  Process stopped(train_on_views("stopped", flags));
  stopped.await("step 9/");
  stopped.signal(SIGTERM);
  ASSERT_EQ(stopped.finish().status, 128 + SIGTERM);
  run_well(train_on_views("stopped", flags));
  expect_same_run("whole", "stopped");
}

TEST_F(VitTraining, PresenceLowersConfidencesByAtMostItsWeightAndOnlyAfterNegatives) {
  const std::string image = scratch / "data/images/train_00000.jpg";
  const auto answer_with = [&](const std::string& weight) {
    run_well(train_on_views(weight, {"--presence_weight", weight, "--exhaustive", "--val_split", "none"}));
    return parse_json(run_well({"pathvg", "predict", "--checkpoint", best(weight), "--image", image, "--text", "Gland",
                                "--device", "cpu", "--precision", "fp32", "--json"})
                          .out);
  };
  // The weight takes no part in training, so the two models differ in nothing else.
  const Json slight = answer_with("0.001");
  const Json half = answer_with("0.5");
  EXPECT_THAT(half["score"].get<double>() / slight["score"].get<double>(), AllOf(testing::Gt(0.5), testing::Lt(0.99)));
  EXPECT_NEAR(half["pred_box"][2].get<double>(), slight["pred_box"][2].get<double>(), 1e-6);

  // A search's second run takes the images' summaries from the store.
  const auto regions = [&](const std::string& folder) {
    run_well({"pathvg", "search", "--checkpoint", best("0.5"), "--slide", image, "--tile_size", "32", "--text", "Gland",
              "--min_score", "0", "--device", "cpu", "--features", scratch / "store", "--output_dir",
              scratch / folder});
    return read_json(scratch / (folder + "/regions.json"));
  };
  const Json first = regions("first");
  const Json second = regions("second");
  EXPECT_EQ(second["tiles"]["read"], 0);
  EXPECT_THAT(second["regions"], AllOf(Not(IsEmpty()), first["regions"]));

  run_well(train_on_views("single", {"--presence_weight", "0.5"}));
  EXPECT_FALSE(tensors::read_safetensors(last("single")).tensors.contains("model.presence.of_text.bias"));
  EXPECT_TRUE(tensors::read_safetensors(last("0.5")).tensors.contains("model.presence.of_text.bias"));
}

TEST_F(VitTraining, RunsInBfloat16) {
  run_well(train_on_views("frozen", {"--precision", "bf16", "--exhaustive", "--presence_weight", "0.5"}));
  run_well(train_on_views("last", {"--precision", "bf16", "--trained_blocks", "1"}));
  EXPECT_THAT(changed_in("last"), Not(IsEmpty()));
}

TEST_F(VitTraining, AMisspeltResNetIsNotLookedForOnTheHub) {
  EXPECT_THAT(refusal(train("run", {"--backbone", "resnet51"})), HasSubstr("must be one of resnet10"));
  run_well(train("run", {"--backbone", "ResNet10"}));
}

}  // namespace
}  // namespace pathvg
