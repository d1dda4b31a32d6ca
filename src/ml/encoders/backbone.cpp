#include "ml/encoders/backbone.h"

#include "ml/encoders/resnet.h"

namespace pathvg::encoders {

Registry<BackboneKind>& backbones() {
  static Registry<BackboneKind> registry(
      "backbone", {resnet_kind(10), resnet_kind(18), resnet_kind(34), resnet_kind(50), resnet_kind(101)});
  return registry;
}

}  // namespace pathvg::encoders
