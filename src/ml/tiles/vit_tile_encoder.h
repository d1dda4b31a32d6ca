#pragma once

#include "ml/encoders/pretrained_vit.h"
#include "ml/tiles/tile_reader.h"

namespace pathvg::tiles {

/// The name of the one tensor, [B, D] in float32, that the encoder below gives.
inline constexpr const char* embedding_name = "embedding";

struct EmbeddingOptions {
  encoders::Pooling pooling = encoders::Pooling::class_token;
  int imsize = 0;      ///< 0 is the model's own.
  int batch_size = 0;  ///< 0 suits the device.
};

/// Loads a vision transformer onto the runtime's device, to turn each tile into one vector.
TileEncoder vit_tile_encoder(const encoders::PretrainedVit& pretrained, const EmbeddingOptions& options,
                             const device::Runtime& runtime);

/// A digest of the files and the colours of a pretrained model, which is the same wherever they lie.
std::string digest_of(const encoders::PretrainedVit& pretrained);

}  // namespace pathvg::tiles
