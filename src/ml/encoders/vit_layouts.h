#pragma once

#include "ml/encoders/vit_options.h"
#include "ml/tensors/tensor_map.h"

// How timm and transformers store a transformer. The sizes are read from the tensors, because the configs of several
// pathology models leave them out, or name an architecture with other sizes.

namespace pathvg::encoders {

struct ConvertedVit {
  VitOptions options;
  TensorMap weights;  ///< As Vit names and shapes them.
};

/// Whether a config.json is that of a whole CLIP, with both of its towers.
bool is_clip_config(const Json& config);

/// The part of a CLIP's config.json for one tower, which is "vision" or "text".
Json clip_tower_config(const Json& config, const std::string& tower);

/// Refuses a config.json that describes none of the supported layouts.
void check_vit_config(const Json& config);

ConvertedVit convert_vit(const Json& config, const TensorMap& foreign);

/// Gives the tensors of the blocks in any of the layouts our names, and leaves the other names as they are.
TensorMap with_our_block_names(const TensorMap& foreign);

/// The options of the blocks in `weights`, which have our names. `config` is a transformers config of one tower, and
/// `defaults` has what transformers assumes where that is silent.
BlockOptions read_block_options(const TensorMap& weights, const Json& config, BlockOptions defaults);

int count_blocks(const TensorMap& weights);

/// Refuses if the tensor is missing, or has another number of axes.
Tensor tensor_with_axes(const TensorMap& weights, const std::string& name, int64_t axes);

}  // namespace pathvg::encoders
