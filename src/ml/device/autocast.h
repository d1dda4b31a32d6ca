#pragma once

#include "ml/tensors/tensor_map.h"

namespace pathvg::device {

/// Turns bfloat16 autocast on or off for this thread while it lives.
class Autocast {
 public:
  Autocast(at::Device device, bool enabled);
  Autocast(const Autocast&) = delete;
  Autocast& operator=(const Autocast&) = delete;
  ~Autocast();

 private:
  at::DeviceType device_;
  bool was_enabled_;
  at::ScalarType earlier_type_;
};

/// The type that a layer with this weight computes in, which is bfloat16 under autocast.
at::ScalarType arithmetic_type(const Tensor& weight);

/// Widens bfloat16 to float32, and leaves wider types as they are.
Tensor full_precision(const Tensor& tensor);

}  // namespace pathvg::device
