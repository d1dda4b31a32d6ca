#include "pathvg/dist/options.h"

namespace pathvg {

void DistOptions::declare(OptionSet& set) {
  set.begin_group("Several processes");
  set.add("nproc_per_node", &nproc_per_node, "Ranks to start on this machine, one a GPU").range(1, 256).incidental();
  set.add("nnodes", &nnodes, "Machines").range(1, 4096).incidental();
  set.add("node_rank", &node_rank, "This machine's number, from 0").incidental();
  set.add("master_addr", &master_addr, "Name or address of machine 0").incidental();
  set.add("master_port", &master_port, "Its port; 0 is a free one on one machine, else 29500")
      .range(0, 65535)
      .incidental();
  set.add("dist_timeout", &dist_timeout, "Seconds to wait for a rank to arrive; one that falls silent gets at most 60")
      .range(2)
      .incidental();
}

}  // namespace pathvg
