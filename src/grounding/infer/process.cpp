#include "pathvg/infer/process.h"

#include <ATen/Context.h>

#include "base/image/libraries.h"
#include "ml/device/allocator.h"

namespace pathvg {

void tune_process() {
  device::keep_freed_memory();
  device::use_block_allocator();
  at::globalContext().setBenchmarkCuDNN(true);
  image::configure_opencv();
  image::configure_libtiff();
}

}  // namespace pathvg
