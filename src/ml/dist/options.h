#pragma once

#include <string>

#include "base/core/options.h"

namespace pathvg::dist {

/// How many processes work together, and where they meet.
struct DistOptions {
  int nproc_per_node = 1;
  int nnodes = 1;
  int node_rank = 0;
  std::string master_addr;
  int master_port = 0;
  int dist_timeout = 300;

  void declare(OptionSet& set);
};

}  // namespace pathvg::dist
