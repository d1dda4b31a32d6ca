#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "ml/dist/options.h"

namespace pathvg::dist {

inline constexpr const char* loopback_address = "127.0.0.1";

/// A process's place among the ranks, and where they meet.
struct RankInfo {
  int rank = 0;
  int size = 1;
  int local_rank = 0;
  int local_size = 1;
  std::string host = loopback_address;
  int port = 0;
  std::chrono::seconds timeout{};
  bool store_is_external = false;  ///< True if torchrun's agent serves the store; otherwise rank 0 does.
  bool started_by_srun = false;
  int listening_socket = -1;  ///< The socket on which rank 0 serves the store, if the launcher opened it.

  [[nodiscard]] bool is_one_machine() const { return size == local_size; }
  [[nodiscard]] bool serves_store() const { return rank == 0 && !store_is_external; }
};

/// The rank that torchrun or srun gave this process, if one of them started it.
std::optional<RankInfo> assigned_rank(const DistOptions& options);
/// Describes this machine's first rank, for when pathvg starts the ranks itself.
RankInfo first_local_rank(const DistOptions& options);

}  // namespace pathvg::dist
