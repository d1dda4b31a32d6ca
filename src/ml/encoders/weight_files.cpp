#include "ml/encoders/weight_files.h"

#include "base/core/fail.h"
#include "ml/tensors/pth.h"

namespace pathvg::encoders {

TensorMap read_weight_files(const std::vector<fs::path>& files) {
  TensorMap all;
  for (const fs::path& file : files) {
    // The index of the shards holds no tensors.
    if (file.extension() == ".json") continue;
    TensorMap shard = tensors::read_weights(file);
    all.merge(shard);
    if (!shard.empty()) refuse("{}: holds {}, which an earlier shard has too", file.string(), shard.begin()->first);
  }
  return all;
}

}  // namespace pathvg::encoders
