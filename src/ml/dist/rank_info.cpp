#include "ml/dist/rank_info.h"

#include <nlohmann/json.hpp>

#include "base/core/fail.h"
#include "base/core/strings.h"

namespace pathvg::dist {
namespace {

constexpr int default_port = 29500;

bool is_set(const char* variable) { return !environment(variable).empty(); }

int number_in(const char* variable, int fallback) {
  int number = fallback;
  // A temporary Option parses the number, so that a bad value is refused as a flag's would be.
  if (is_set(variable)) Option(variable, &number, "", "").assign(environment(variable));
  return number;
}

std::string master_of(const DistOptions& options) {
  return options.master_addr.empty() ? environment("MASTER_ADDR") : options.master_addr;
}

RankInfo rank_from_torchrun(const DistOptions& options) {
  RankInfo info{
      .rank = number_in("RANK", 0), .size = number_in("WORLD_SIZE", 1), .local_rank = number_in("LOCAL_RANK", 0)};
  info.host = is_set("MASTER_ADDR") ? environment("MASTER_ADDR") : options.master_addr;
  const bool is_local = info.host == loopback_address || info.host == "localhost";
  info.local_size = number_in("LOCAL_WORLD_SIZE", is_local ? info.size : info.local_rank + 1);
  info.port = number_in("MASTER_PORT", options.master_port > 0 ? options.master_port : default_port);
  info.store_is_external = environment("TORCHELASTIC_USE_AGENT_STORE") == "True";
  if (options.nproc_per_node > 1 && options.nproc_per_node != info.local_size) {
    refuse(
        "nproc_per_node is {}, but RANK and WORLD_SIZE say that a launcher has already started the ranks; leave it at "
        "1",
        options.nproc_per_node);
  }
  return info;
}

/// A batch script has SLURM_PROCID and SLURM_NTASKS too. Only a task that srun started has the step's variables.
bool is_srun_task(const DistOptions& options) {
  return options.nproc_per_node == 1 && is_set("SLURM_PROCID") && is_set("SLURM_STEP_NUM_TASKS");
}

RankInfo rank_from_srun(const DistOptions& options) {
  RankInfo info{.rank = number_in("SLURM_PROCID", 0),
                .size = number_in("SLURM_STEP_NUM_TASKS", 1),
                .local_rank = number_in("SLURM_LOCALID", 0)};
  info.started_by_srun = true;
  const int machines = std::max(1, number_in("SLURM_STEP_NUM_NODES", number_in("SLURM_NNODES", 1)));
  info.local_size = (info.size + machines - 1) / machines;
  if (machines > 1 || !master_of(options).empty()) info.host = master_of(options);
  // Jobs that share a machine need ports of their own, so the default port depends on the job's id.
  info.port = options.master_port > 0 ? options.master_port
                                      : number_in("MASTER_PORT", default_port - number_in("SLURM_JOB_ID", 0) % 9000);
  return info;
}

RankInfo checked(RankInfo info, const DistOptions& options) {
  info.timeout = std::chrono::seconds(options.dist_timeout);
  if (info.rank >= info.size)
    refuse("this process is rank {}, but there are only {} ranks, counted from 0", info.rank, info.size);
  if (info.size > 1 && info.host.empty()) refuse("ranks on several machines need --master_addr, the name of the first");
  return info;
}

}  // namespace

std::optional<RankInfo> assigned_rank(const DistOptions& options) {
  if (is_set("RANK") && is_set("WORLD_SIZE")) return checked(rank_from_torchrun(options), options);
  if (!is_srun_task(options)) return std::nullopt;
  const RankInfo info = checked(rank_from_srun(options), options);
  return info.size > 1 ? std::optional(info) : std::nullopt;
}

RankInfo first_local_rank(const DistOptions& options) {
  if (options.node_rank >= options.nnodes)
    refuse("node_rank must be below nnodes ({}), not {}", options.nnodes, options.node_rank);
  RankInfo info{.rank = options.node_rank * options.nproc_per_node,
                .size = options.nnodes * options.nproc_per_node,
                .local_size = options.nproc_per_node,
                .port = options.master_port};
  if (options.nnodes > 1) {
    info.host = master_of(options);
    if (info.port == 0) info.port = default_port;
  }
  return checked(info, options);
}

}  // namespace pathvg::dist
