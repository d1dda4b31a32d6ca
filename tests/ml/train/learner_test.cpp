#include "ml/train/learner.h"

#include <torch/nn/utils/clip_grad.h>
#include <torch/optim/adamw.h>
#ifdef PATHVG_CUDA_BUILD
#include <c10/cuda/CUDAFunctions.h>
#endif

#include "grounding/models/tiny_model.h"
#include "grounding/task/grounding_task.h"
#include "ml/train/time_limit.h"

namespace pathvg {
namespace {

Tensor flat_weights(const grounding::Model& model, const std::string& prefix = "") {
  std::vector<Tensor> parts;
  for (const auto& [name, tensor] : tensors::take_prefixed(nn::weights_of(model), prefix))
    parts.push_back(tensor.detach().flatten());
  return at::cat(parts);
}

class Learning : public OnDevice {
 protected:
  void start(const std::string& name) {
    model = tiny_model(name);
    model->to(runtime.device, runtime.dtype);
    batch = tiny_batch(*model, {"gland", "a vessel"}, runtime);
    task = std::make_unique<tasks::GroundingTask>(tasks::GroundingTask::Parts{.model = *model,
                                                                              .set = no_set,
                                                                              .validation = no_rows,
                                                                              .options = grounding,
                                                                              .head_rate = options.lr,
                                                                              .runtime = runtime,
                                                                              .group = dist::Group()});
    learner = std::make_unique<train::Learner>(*task, options, train::Schedule(options, 4, 1), runtime, dist::Group());
    learner->warm_up(0, loaded_batch);
  }

  void learn(int64_t step) {
    learner->learn(step, [&] { return loaded_batch; });
  }

  train::TrainOptions options{.batch_size = 2, .lr = 1e-3, .weight_decay = 0.1, .freeze_epochs = 0};
  tasks::GroundingOptions grounding{.lr_backbone = 1e-3, .lr_vis_enc = 1e-3, .lr_bert = 1e-3, .all_text = ""};
  datasets::Split no_rows;
  pipeline::TrainingSet no_set{no_rows, 64, {}, 0};
  std::unique_ptr<tasks::GroundingTask> task;
  train::LoadedBatch loaded_batch = [this] { return task->losses(batch); };
  std::shared_ptr<grounding::Model> model;
  pipeline::Batch batch;
  std::unique_ptr<train::Learner> learner;
};

TEST_P(Learning, MatchesLibTorchsAdamWWithClippingAndALateBackbone) {
  runtime.dtype = at::kDouble;
  options.freeze_epochs = 1;
  start("transcp");
  const auto twin = tiny_model("transcp");
  twin->to(runtime.device, runtime.dtype);
  const Tensor before = flat_weights(*twin);
  torch::optim::AdamW adam(twin->parameters(), torch::optim::AdamWOptions(1e-3).weight_decay(0.1));
  for (int step = 0; step < 4; ++step) {
    if (step == 2) learner->warm_up(step, loaded_batch);
    learn(step);
    for (const auto& item : twin->named_parameters())
      item.value().set_requires_grad(step >= 2 || !item.key().starts_with("visual.backbone."));
    adam.zero_grad();
    const grounding::Losses losses = twin->loss(twin->forward(batch), batch.targets);
    (5 * losses.l1 + 2 * losses.giou).backward();
    torch::nn::utils::clip_grad_norm_(twin->parameters(), 0.1);
    adam.step();
  }
  EXPECT_LT((flat_weights(*model) - flat_weights(*twin)).abs().max().item<double>(), 1e-6);
  EXPECT_FALSE(flat_weights(*twin).equal(before));
}

TEST_P(Learning, LeavesFrozenPartsAlone) {
  grounding.lr_bert = 0;
  grounding.freeze_phrase = true;
  grounding.freeze_prototypes = true;
  start("transcp");
  learn(0);
  const auto fresh = tiny_model("transcp");
  for (const char* prefix : {"bert.", "phrase.", "inheritor.bank."})
    EXPECT_TRUE(flat_weights(*model, prefix).cpu().equal(flat_weights(*fresh, prefix))) << prefix;
  EXPECT_FALSE(flat_weights(*model, "visual.").cpu().equal(flat_weights(*fresh, "visual.")));
}

TEST_P(Learning, SkipsEveryUpdateFromANonFiniteOneOn) {
  start("dense");
  learn(0);
  const Tensor good = flat_weights(*model);
  const Tensor images = std::exchange(batch.images, batch.images / 0);
  learn(1);
  batch.images = images;
  learn(2);
  EXPECT_EQ(learner->optimizer().skipped(), 2);
  EXPECT_TRUE(flat_weights(*model).equal(good));
}

TEST_P(Learning, LowersEachModelsLossInBfloat16WithoutWaitingForTheDevice) {
  runtime.bfloat16 = true;
  for (const std::string& name : grounding::models().names()) {
    start(name);
    learn(0);
    const double first = learner->collect_losses()[0];
#ifdef PATHVG_CUDA_BUILD
    c10::cuda::warning_state().set_sync_debug_mode(c10::cuda::SyncDebugMode::L_ERROR);
#endif
    for (int step = 1; step < 20; ++step) learn(step);
#ifdef PATHVG_CUDA_BUILD
    c10::cuda::warning_state().set_sync_debug_mode(c10::cuda::SyncDebugMode::L_DISABLED);
#endif
    EXPECT_LT(learner->collect_losses()[0] / 19, 0.9 * first) << name;
  }
}

TEST_P(Learning, DrawsARegressionTokensAttentionToTheBoxIfAsked) {
  const auto loss_after_learning = [&](const char* name, double weight) {
    grounding.attention_loss_coef = weight;
    start(name);
    for (int step = 0; step < 40; ++step) learn(step);
    return grounding::attention_loss(model->forward(batch), batch.targets).item<double>();
  };
  for (const char* name : {"transcp", "pknet"})
    EXPECT_LT(loss_after_learning(name, 5), 0.75 * loss_after_learning(name, 0)) << name;
}

INSTANTIATE_TEST_SUITE_P(, Learning, testing::Values("cpu", "cuda"), name_by_value);

TEST(Schedule, DropsTheShortBatchAndMovesTheDrop) {
  const train::Schedule schedule({.epochs = 5, .batch_size = 4, .accumulate = 2, .lr_drop = 3, .warmup_steps = 2}, 35,
                                 2);
  EXPECT_EQ(schedule.total_steps(), 10);
  EXPECT_EQ(schedule.rate_factor(0), 0.5);
  EXPECT_EQ(schedule.rate_factor(5), 1);
  EXPECT_EQ(schedule.rate_factor(6), 0.1);
  EXPECT_NEAR(train::Schedule({.max_steps = 10, .schedule = train::Decay::cosine}, 16, 1).rate_factor(5), 0.5, 1e-12);
  EXPECT_THAT(refusal([] { const train::Schedule too_few({}, 15, 1); }), HasSubstr("lower --batch_size"));
}

TEST(Schedule, SqueezesBothKindsOfDecayIntoAShorterRun) {
  train::Schedule stepped({.epochs = 90, .batch_size = 1}, 100, 1);
  stepped.end_at(30);
  EXPECT_EQ(stepped.squeezed_thaw_step(), 3);
  EXPECT_EQ(stepped.rate_factor(19), 1);
  EXPECT_EQ(stepped.rate_factor(20), 0.1);
  train::Schedule cosine({.epochs = 0, .max_minutes = 1, .schedule = train::Decay::cosine}, 16, 1);
  cosine.end_at(10);
  EXPECT_NEAR(cosine.rate_factor(5), 0.5, 1e-12);
}

TEST(TimeLimit, CountsTheTimeOfEarlierProcessesAndOfTheLastValidation) {
  train::TimeLimit limit(1, {.step = 100, .seconds = 30});
  EXPECT_EQ(limit.forecast(105, 10).total_steps, 115);
  limit.reserve(5);
  EXPECT_EQ(limit.forecast(105, 10).total_steps, 112);
  EXPECT_EQ(limit.forecast(105, 10).seconds_used, 40);
  EXPECT_EQ(limit.forecast(112, 24).total_steps, 112);
  EXPECT_EQ(limit.forecast(112, 24).seconds_used, 60);
}

}  // namespace
}  // namespace pathvg
