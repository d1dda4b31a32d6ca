#pragma once

#include "grounding/outlining/spec.h"
#include "ml/encoders/vit.h"
#include "ml/nn/conv_norm.h"
#include "ml/nn/linear.h"

namespace pathvg::outlining {

/// The side in pixels of what a foundation encoder sees at once. An input's sides are multiples of it.
inline constexpr int encoder_window = 128;

/// Logits, with the channels last. Those of a kind of class that the model lacks are undefined.
struct NetworkMaps {
  Tensor shape = {};      ///< [B, H, W, 2]: whether a pixel lies in an object, and how deep.
  Tensor direction = {};  ///< [B, H, W, 2]: x and y towards its object's centre. Learning it sharpens the borders.
  Tensor names = {};      ///< [B, H / 4, W / 4, classes of objects]
  Tensor tissue = {};     ///< [B, H / 8, W / 8, 1 + classes of tissue]; the first is glass.
  std::vector<Tensor> features = {};  ///< At strides of 4 and 8.
};

/// A small U-Net that reads no text. A frozen foundation encoder may add to its coarsest map.
class ObjectNetwork : public torch::nn::Module {
 public:
  explicit ObjectNetwork(ObjectSpec its_spec);

  /// pixels: [B, H, W, 3], bytes. The sides are multiples of 16.
  NetworkMaps forward(const Tensor& pixels);

  ObjectSpec spec;

 private:
  /// One level of the way down: it halves the resolution, and then adds to its own result.
  struct Stage {
    nn::ConvNorm halving;
    std::vector<nn::ConvNorm> residuals = {};
  };

  /// One level of the way up.
  struct Join {
    nn::ConvNorm narrowing;
    nn::ConvNorm blending;
  };

  /// colours: [B, 3, H, W], from 0 to 1. Returns [B, channels, H / 16, W / 16].
  Tensor encoder_features(const Tensor& colours);

  std::vector<Stage> stages_;
  std::vector<Join> joins_;  // The coarsest first.
  encoders::Vit vit_ = nullptr;
  nn::ConvNorm from_vit_ = nullptr;
  nn::Linear shape_ = nullptr;
  nn::Linear direction_ = nullptr;
  nn::Linear names_ = nullptr;
  nn::Linear tissue_ = nullptr;
};

/// Whether a checkpoint or a run's folder holds an objects model. False for what cannot be read.
bool is_object_model(const fs::path& checkpoint);

/// The model of a checkpoint or a run's folder, on the CPU.
std::shared_ptr<ObjectNetwork> load_object_model(const fs::path& checkpoint, at::ScalarType dtype = at::kFloat);

}  // namespace pathvg::outlining
