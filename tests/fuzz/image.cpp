#include "base/image/image.h"

#include "input_file.h"

/// A small image is decoded too, and must have the size that its header gives.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace pathvg;
  const fs::path file = input_file(data, size);
  try_reading([&] {
    const Size stated = image::probe_image(file);
    if (int64_t{stated.width} * stated.height < 100'000 && image::size_of(image::read_image(file)) != stated)
      std::abort();
  });
  return 0;
}
