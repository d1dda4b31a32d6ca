#pragma once

#include "ml/encoders/backbone.h"
#include "ml/encoders/vit_options.h"

namespace pathvg::encoders {

// The names of the two parts within the backbone.
inline constexpr const char* vit_prefix = "vit.";
inline constexpr const char* pyramid_prefix = "pyramid.";

/// A vision transformer under a Pyramid.
BackboneKind vit_backbone_kind(const VitOptions& vit, int pyramid_scale);

}  // namespace pathvg::encoders
