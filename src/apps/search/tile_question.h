#pragma once

#include "apps/search/options.h"
#include "apps/search/question.h"
#include "ml/encoders/clip_text.h"

namespace pathvg::search {

/// Has a CLIP-shaped model score each tile as a whole, by the cosine between its vector and a text's. `encoder` is the
/// model's image tower, from tiles::vit_tile_encoder with the class token.
Question tile_question(tiles::TileEncoder encoder, encoders::PretrainedClipText& text_tower,
                       std::span<const std::string> texts, const SearchOptions& options);

}  // namespace pathvg::search
