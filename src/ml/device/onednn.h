#pragma once

#include <string>
#include <vector>

#include "ml/device/fusion.h"

// LibTorch's fused oneDNN operators for the CPU. They record no gradient, and all their tensors have one type.

namespace pathvg::device::onednn {

/// Whether LibTorch has the operator, with arguments of these names in this order.
bool has_operator(const char* name, const char* overload, const std::vector<std::string>& arguments);

/// Whether the operators below can be used. They are private to LibTorch, so their schemas are checked once. If one has
/// changed, or oneDNN is switched off, this is false, and the layers use LibTorch's public operators.
bool supports(at::Device device, at::ScalarType type);

struct Convolution {
  int64_t stride = 1;
  int64_t padding = 0;
  Activation activation = Activation::none;  ///< Applied after the residual has been added.
};

/// Reorders a weight [out, in, k, k] into oneDNN's layout for inputs of `input_size`. With an input of another size,
/// the convolution runs two to three times slower.
Tensor pack_convolution(const Tensor& weight, const Convolution& how, at::IntArrayRef input_size);
/// x: [B, in, H, W]. `residual` may be undefined; otherwise it is added to the result, and is overwritten with it.
Tensor convolve(const Tensor& x, const Weights& weights, const Tensor& residual, const Convolution& how);

/// Reorders a weight [out, in] into oneDNN's layout for inputs of about `rows` rows.
Tensor pack_linear(const Tensor& weight, int64_t rows);
/// x: [..., in], returns [..., out].
Tensor linear(const Tensor& x, const Weights& weights, Activation activation);

}  // namespace pathvg::device::onednn
