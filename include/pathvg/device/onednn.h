#pragma once

#include "pathvg/nn/packed_module.h"

// LibTorch's fused oneDNN operators for the CPU. They record no gradient, and all their tensors have one type.

namespace pathvg::onednn {

bool supports(at::Device device, at::ScalarType type);

struct Convolution {
  int64_t stride = 1;
  int64_t padding = 0;
  Activation activation = Activation::none;  ///< After the residual.
};

/// Packed for another size than the input's, a convolution runs two to three times slower.
Tensor pack_convolution(const Tensor& weight, const Convolution& how, at::IntArrayRef input_size);
/// `residual` may be undefined. Otherwise the result takes its place.
Tensor convolve(const Tensor& x, const Weights& weights, const Tensor& residual, const Convolution& how);

Tensor pack_linear(const Tensor& weight, int64_t rows);
Tensor linear(const Tensor& x, const Weights& weights, Activation activation);

}  // namespace pathvg::onednn
