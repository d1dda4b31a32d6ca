#include "ml/dist/options.h"

namespace pathvg::dist {

void DistOptions::declare(OptionSet& set) {
  set.begin_group("Several processes");
  set.add("nproc_per_node", &nproc_per_node, "Processes to start on this machine, one for each GPU")
      .range(1, 256)
      .incidental();
  set.add("nnodes", &nnodes, "The number of machines that work together").range(1, 4096).incidental();
  set.add("node_rank", &node_rank, "This machine's number among those that work together, from 0").incidental();
  set.add("master_addr", &master_addr, "Name or address of the first machine").incidental();
  set.add("master_port", &master_port,
          "The port on the first machine; 0 is any free port on one machine, and 29500 on several")
      .range(0, 65535)
      .incidental();
  set.add("dist_timeout", &dist_timeout,
          "Seconds to wait for the other processes to start; one that later falls silent gets at most 60")
      .range(2)
      .incidental();
}

}  // namespace pathvg::dist
