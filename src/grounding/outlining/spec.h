#pragma once

#include "base/image/colour_statistics.h"
#include "data/objects/namer.h"
#include "data/objects/pieces.h"
#include "ml/encoders/vit_options.h"
#include "ml/tensors/safetensors.h"

namespace pathvg::outlining {

/// Everything that defines an objects model, except its weights. Pixels here are the model's own.
struct ObjectSpec {
  std::vector<objects::ObjectClass> classes = {};  ///< Those of objects, and then those of tissue.
  int width = 16;                                  ///< The channels of the first layer.
  double mpp = 0;                                  ///< The scale at which it reads.
  double image_mpp = 0;     ///< That of its training images. It is 0 if they had none, and 0.5 was assumed.
  double typical_side = 0;  ///< Of a square with the median object's area.
  objects::Limits limits = {};
  std::string backbone = {};  ///< Where its foundation encoder came from, if it has one.
  std::optional<encoders::VitOptions> vit = {};
  image::ColourStatistics vit_colours = {};
  std::optional<objects::Namer> namer = {};  ///< What it was taught by examples, after the network had learnt.

  /// The classes that it answers with, which are the network's unless it has a namer.
  [[nodiscard]] std::vector<objects::ObjectClass> taught_classes() const;
  [[nodiscard]] int object_classes() const;
  [[nodiscard]] int tissue_classes() const { return static_cast<int>(classes.size()) - object_classes(); }
  [[nodiscard]] bool gives_points() const { return classes[0].kind == Kind::point; }

  [[nodiscard]] tensors::Metadata to_metadata() const;
  static ObjectSpec from_metadata(const tensors::Metadata& metadata);
  static bool describes(const tensors::Metadata& metadata);
};

}  // namespace pathvg::outlining
