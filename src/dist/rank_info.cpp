#include "rank_info.h"

#include <nlohmann/json.hpp>

#include "pathvg/core/fail.h"
#include "pathvg/core/strings.h"

namespace pathvg {
namespace {

constexpr int default_port = 29500;

bool is_set(const char* variable) { return !environment(variable).empty(); }

int number_in(const char* variable, int fallback) {
  int number = fallback;
  if (is_set(variable)) Option(variable, &number, "", "").assign(environment(variable));
  return number;
}

std::string master_of(const DistOptions& options) {
  return options.master_addr.empty() ? environment("MASTER_ADDR") : options.master_addr;
}

Seat torchrun_seat(const DistOptions& options) {
  Seat seat{.rank = number_in("RANK", 0), .size = number_in("WORLD_SIZE", 1), .local_rank = number_in("LOCAL_RANK", 0)};
  seat.host = is_set("MASTER_ADDR") ? environment("MASTER_ADDR") : options.master_addr;
  const bool is_local = seat.host == loopback_address || seat.host == "localhost";
  seat.local_size = number_in("LOCAL_WORLD_SIZE", is_local ? seat.size : seat.local_rank + 1);
  seat.port = number_in("MASTER_PORT", options.master_port > 0 ? options.master_port : default_port);
  seat.store_is_external = environment("TORCHELASTIC_USE_AGENT_STORE") == "True";
  if (options.nproc_per_node > 1 && options.nproc_per_node != seat.local_size) {
    refuse(
        "nproc_per_node is {}, but RANK and WORLD_SIZE say that a launcher has already started the ranks; leave it at "
        "1",
        options.nproc_per_node);
  }
  return seat;
}

/// A batch script has SLURM_PROCID and SLURM_NTASKS too. Only a task that srun started has the step's variables.
bool is_srun_task(const DistOptions& options) {
  return options.nproc_per_node == 1 && is_set("SLURM_PROCID") && is_set("SLURM_STEP_NUM_TASKS");
}

Seat srun_seat(const DistOptions& options) {
  Seat seat{.rank = number_in("SLURM_PROCID", 0),
            .size = number_in("SLURM_STEP_NUM_TASKS", 1),
            .local_rank = number_in("SLURM_LOCALID", 0)};
  seat.started_by_srun = true;
  const int machines = std::max(1, number_in("SLURM_STEP_NUM_NODES", number_in("SLURM_NNODES", 1)));
  seat.local_size = (seat.size + machines - 1) / machines;
  if (machines > 1 || !master_of(options).empty()) seat.host = master_of(options);
  // Jobs that share a machine need ports of their own.
  seat.port = options.master_port > 0 ? options.master_port
                                      : number_in("MASTER_PORT", default_port - number_in("SLURM_JOB_ID", 0) % 9000);
  return seat;
}

Seat checked(Seat seat, const DistOptions& options) {
  seat.timeout = std::chrono::seconds(options.dist_timeout);
  if (seat.rank >= seat.size)
    refuse("this process is rank {}, but there are only {} ranks, counted from 0", seat.rank, seat.size);
  if (seat.size > 1 && seat.host.empty()) refuse("ranks on several machines need --master_addr, the name of the first");
  return seat;
}

}  // namespace

std::optional<Seat> assigned_seat(const DistOptions& options) {
  if (is_set("RANK") && is_set("WORLD_SIZE")) return checked(torchrun_seat(options), options);
  if (!is_srun_task(options)) return std::nullopt;
  const Seat seat = checked(srun_seat(options), options);
  return seat.size > 1 ? std::optional(seat) : std::nullopt;
}

Seat first_seat(const DistOptions& options) {
  if (options.node_rank >= options.nnodes)
    refuse("node_rank must be below nnodes ({}), not {}", options.nnodes, options.node_rank);
  Seat seat{.rank = options.node_rank * options.nproc_per_node,
            .size = options.nnodes * options.nproc_per_node,
            .local_size = options.nproc_per_node,
            .port = options.master_port};
  if (options.nnodes > 1) {
    seat.host = master_of(options);
    if (seat.port == 0) seat.port = default_port;
  }
  return checked(seat, options);
}

}  // namespace pathvg
