#include "ml/device/options.h"

namespace pathvg::device {

void RuntimeOptions::declare(OptionSet& set) {
  set.begin_group("Hardware");
  set.add("device", &device, "Where to compute: auto (a GPU if there is one), cpu, cuda or cuda:N").incidental();
  set.add(
      "precision", &precision, {"auto", "bf16", "tf32", "fp32", "fp64"},
      "The number format; auto is bf16 where the hardware has it and fp32 elsewhere, and tf32 applies only to GPUs");
  set.add("threads", &threads, "Computing threads of each process; 0 divides the cores among the processes")
      .range(0, 1024)
      .incidental();
  set.add("num_workers", &num_workers,
          "Image-loading threads of each process; -1 is its cores less one, up to 4 without a GPU and 32 with one")
      .range(-1, 256)
      .incidental();
}

}  // namespace pathvg::device
