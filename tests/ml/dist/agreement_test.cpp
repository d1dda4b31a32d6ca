#include <ATen/Context.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>

#include "ml/tensors/safetensors.h"
#include "support/tiny_runs.h"

namespace pathvg {
namespace {

class Agreement : public TinyRuns {
 protected:
  [[nodiscard]] Tensor saved(const std::string& name, const std::string& prefix) const {
    std::vector<Tensor> parts;
    for (const auto& [key, tensor] : tensors::take_prefixed(tensors::read_safetensors(last(name)).tensors, prefix))
      parts.push_back(tensor.flatten().to(at::kDouble));
    return at::cat(parts);
  }

  /// After one step without clipping, Adam's mean is a tenth of the gradient.
  void expect_same_first_step(const Words& common, const Words& divided, const Words& prefixes) const {
    const Words flags =
        common + Words{"--dropout", "0", "--max_steps", "1", "--clip_max_norm", "0", "--freeze_epochs", "0"};
    run_well(train("one_step", flags));
    run_well(train("one_step_divided", flags + divided));
    for (const std::string& prefix : prefixes) {
      const Tensor whole = saved("one_step", prefix);
      EXPECT_LT((saved("one_step_divided", prefix).sub(whole).norm() / whole.norm()).item<double>(), 1e-5) << prefix;
    }
  }

  /// The backbone thaws on the way.
  void expect_same_twenty_steps(const Words& common, const Words& divided) const {
    const Words flags = common + Words{"--dropout", "0", "--max_steps", "20", "--precision", "fp64"};
    run_well(train("twenty", flags));
    run_well(train("twenty_divided", flags + divided));
    EXPECT_LT(saved("twenty", "model.").sub(saved("twenty_divided", "model.")).abs().max().item<double>(), 1e-6);
  }
};

class ModelAgreement : public Agreement, public testing::WithParamInterface<const char*> {};

TEST_P(ModelAgreement, TwoRanksMatchOneProcess) {
  const Words two{"--nproc_per_node", "2", "--batch_size", "2"};
  Words prefixes{"training.optimizer.exp_avg."};
  if (GetParam() == std::string("transcp")) prefixes.emplace_back("model.inheritor.bank.");
  expect_same_first_step({"--model", GetParam()}, two, prefixes);
  expect_same_twenty_steps({"--model", GetParam()}, two);
}

INSTANTIATE_TEST_SUITE_P(, ModelAgreement, testing::Values("transcp", "pknet", "dense"),
                         [](const auto& test) { return test.param; });

TEST_F(Agreement, AccumulationMatchesOneBatchAlsoOverRanks) {
  expect_same_first_step({"--freeze_prototypes"}, {"--accumulate", "2", "--batch_size", "2"},
                         {"training.optimizer.exp_avg."});
  expect_same_twenty_steps({"--freeze_prototypes"},
                           {"--accumulate", "2", "--batch_size", "1", "--nproc_per_node", "2"});
}

TEST_F(Agreement, EvalCountsEachRowOnceOnAnyNumberOfRanks) {
  run_well(train("run"));
  std::vector<Json> rows = read_rows(scratch / "data/train.jsonl");
  std::string lines;
  for (int row = 0; row < 13; ++row) lines += json_line(rows.at(row));
  scratch.write("data/odd.jsonl", lines);
  const auto predictions = [&](const char* ranks) {
    run_well(eval("run", {"--test_split", "odd", "--nproc_per_node", ranks, "--batch_size", "2"}));
    return read_rows(scratch / "run/eval_results/predictions_odd.jsonl");
  };
  rows = predictions("1");
  EXPECT_EQ(rows.size(), 13);
  EXPECT_EQ(predictions("2"), rows);
  EXPECT_EQ(predictions("3"), rows);
}

TEST_F(Agreement, TwoNcclRanksMatchOneGpu) {
  if (!at::hasCUDA()) GTEST_SKIP() << "no GPU";
  const Words flags{"--device", "cuda:0", "--dropout", "0", "--max_steps", "20", "--precision", "fp64"};
  run_well(train("one", flags));
  // NCCL allows one rank a card, unless the ranks seem to be on different machines.
  const Words two = train("two", flags + Words{"--batch_size", "2", "--nnodes", "2", "--master_addr", "127.0.0.1",
                                               "--master_port", free_port()});
  Process second(Words{"NCCL_HOSTID=second", "NCCL_SOCKET_IFNAME=lo"} + two + Words{"--node_rank", "1"});
  EXPECT_THAT(run_well(Words{"NCCL_HOSTID=first", "NCCL_SOCKET_IFNAME=lo"} + two).err, HasSubstr("2 ranks over NCCL"));
  EXPECT_EQ(second.finish().status, 0);
  EXPECT_LT(saved("one", "model.").sub(saved("two", "model.")).abs().max().item<double>(), 1e-6);
}

}  // namespace
}  // namespace pathvg
