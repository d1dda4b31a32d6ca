#include "apps/reports/feature_kind.h"

#include "base/core/fail.h"
#include "base/core/strings.h"

namespace pathvg::reports {
namespace {

void refuse_other_encoder(const FeatureKind& trained, const FeatureKind& other) {
  if (!trained.weights.empty() && !other.weights.empty()) {
    if (trained.weights != other.weights)
      refuse("is from the encoder {}, whose weights are not those of the training slides' {}", other.encoder,
             trained.encoder);
    return;
  }
  // Other tools' files, and the first of ours, have only a name to go by.
  const bool has_names = !trained.encoder.empty() && !other.encoder.empty();
  if (has_names && letters_and_digits(trained.encoder) != letters_and_digits(other.encoder))
    refuse("is from the encoder {}, and the training slides are from {}", other.encoder, trained.encoder);
  if (!has_names && trained.encoder != other.encoder)
    refuse("is from another tool than the training slides' features, and only one of the two names its encoder");
  if (!trained.recipe.empty() && !other.recipe.empty() && trained.precision == other.precision &&
      trained.recipe != other.recipe)
    refuse("was embedded with other weights or settings than the training slides; embed them all again in one way");
}

}  // namespace

FeatureKind FeatureKind::of(const tiles::FeatureFileInfo& info) {
  FeatureKind kind{info.width, storable_name(info.encoder), info.side * (info.in_microns ? 1 : info.mpp)};
  if (!info.recipe || !info.keys) return kind;
  std::tie(kind.weights, kind.recipe, kind.precision) = std::tie(info.keys->weights, info.keys->recipe, info.precision);
  const tiles::EmbeddingRecipe& recipe = *info.recipe;
  kind.embedding = {{"encoder", storable_name(recipe.source)},
                    {"pooling", storable_name(recipe.pooling)},
                    {"imsize", recipe.imsize},
                    {"tile_size", recipe.tile_size},
                    {"magnification", recipe.magnification},
                    {"overlap", recipe.overlap}};
  return kind;
}

void FeatureKind::check(const tiles::FeatureFileInfo& info) const {
  const FeatureKind other = of(info);
  if (other.width != width)
    refuse("has {} numbers for each tile, and the training slides have {}; use the same encoder and pooling for all",
           other.width, width);
  refuse_other_encoder(*this, other);
  // Scanners of one nominal power differ by about a tenth.
  constexpr double most_scale_difference = 0.2;
  const bool has_scales = tile_microns > 0 && other.tile_microns > 0;
  if (has_scales && std::abs(other.tile_microns / tile_microns - 1) > most_scale_difference)
    refuse("its tiles are {:.0f} microns wide, and those of the training slides {:.0f}; embed it like those",
           other.tile_microns, tile_microns);
  if (!embedding.is_object() || !other.embedding.is_object()) return;
  for (const std::string key : {"pooling", "imsize", "tile_size"}) {
    if (embedding.value(key, Json()) != other.embedding[key] && (key != "tile_size" || !has_scales))
      refuse("its tiles were embedded with the {} {}, and those of the training slides with {}", key,
             other.embedding[key].dump(), embedding.value(key, Json()).dump());
  }
}

}  // namespace pathvg::reports
