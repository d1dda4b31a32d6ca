#include "ml/tiles/vit_tile_encoder.h"

#include "base/core/digest.h"
#include "base/core/fail.h"
#include "ml/device/autocast.h"

namespace pathvg::tiles {
namespace {

constexpr int tiles_for_each_thread = 8;

}  // namespace

TileEncoder vit_tile_encoder(const encoders::PretrainedVit& pretrained, const EmbeddingOptions& options,
                             const device::Runtime& runtime) {
  const int imsize = options.imsize > 0 ? options.imsize : pretrained.imsize;
  if (imsize % pretrained.options.patch != 0)
    refuse("imsize must be a multiple of the encoder's patch, {}, not {}", pretrained.options.patch, imsize);
  const std::shared_ptr<encoders::VitImpl> vit = pretrained.load().ptr();
  vit->to(runtime.device, runtime.dtype);
  const auto encode = [vit, runtime, pooling = options.pooling](const pipeline::Batch& batch) -> TensorMap {
    try {
      const at::NoGradGuard no_gradients;
      const device::Autocast cast(runtime.device, runtime.bfloat16);
      const Tensor embeddings = vit->embed(batch.normalized_images(), pooling).to(at::kFloat);
      if (!embeddings.isfinite().all().item<bool>())
        refuse("the encoder's output is not a number; its weights are damaged, or too large for this precision");
      return {{embedding_name, embeddings}};
    } catch (const c10::OutOfMemoryError&) {
      refuse("{} tiles do not fit in the memory of {}; lower --batch_size", batch.images.size(0), runtime.device.str());
    }
  };
  return {.collator = {imsize, pretrained.colours, runtime.floats()},
          .encode = encode,
          .feature_names = {embedding_name},
          .runtime = runtime,
          .batch_size = runtime.batch_size(options.batch_size, tiles_for_each_thread),
          .encodes_on_each_thread = runtime.device.is_cpu(),
          .centre_share = pretrained.centre_share};
}

std::string digest_of(const encoders::PretrainedVit& pretrained) {
  std::string parts = fmt::format("{} {}", pretrained.colours.mean, pretrained.colours.deviation);
  for (const fs::path& file : pretrained.files) parts += file_sha256(file);
  if (pretrained.centre_share != 1) parts += std::to_string(pretrained.centre_share);
  return sha256(parts);
}

}  // namespace pathvg::tiles
