#include "ml/nn/dropout.h"

#include <ATen/Parallel.h>
#include <torch/csrc/autograd/custom_function.h>

#include <bit>

#ifdef __x86_64__
#define PATHVG_FOR_EACH_VECTOR_WIDTH __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define PATHVG_FOR_EACH_VECTOR_WIDTH
#endif

namespace pathvg::nn {
namespace {

/// A dropout mask that is computed from each value's index. A value is dropped if its hash is below `threshold`.
struct HashedMask {
  uint64_t seed;
  uint32_t threshold;
  float gain;

  /// Returns 0 for a dropped value, and `gain` for a kept one. The constants are those of Chris Wellons's lowbias32
  /// hash.
  [[nodiscard, gnu::always_inline]] float factor(uint32_t index) const {
    uint32_t bits = index + static_cast<uint32_t>(seed);
    bits = ((bits ^ bits >> 16U) * 0x7FEB352DU) ^ static_cast<uint32_t>(seed >> 32U);
    bits = (bits ^ bits >> 15U) * 0x846CA68BU;
    return bits < threshold ? 0 : gain;
  }
};

PATHVG_FOR_EACH_VECTOR_WIDTH void mask_floats(HashedMask mask, const float* in, float* out, uint32_t first,
                                              int64_t count) {
  for (int64_t i = 0; i < count; ++i) out[i] = in[i] * mask.factor(first + static_cast<uint32_t>(i));
}

/// Works on the raw bits, because c10::BFloat16's conversions keep the loop from being vectorised. A bfloat16 is the
/// upper half of a float32, so a shift converts it, and adding 0x8000 before the shift back rounds to the nearest.
PATHVG_FOR_EACH_VECTOR_WIDTH void mask_bfloats(HashedMask mask, const uint16_t* in, uint16_t* out, uint32_t first,
                                               int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    const float value = std::bit_cast<float>(uint32_t{in[i]} << 16U) * mask.factor(first + static_cast<uint32_t>(i));
    out[i] = (std::bit_cast<uint32_t>(value) + 0x8000U) >> 16U;
  }
}

Tensor masked(const Tensor& x, int64_t seed, double rate) {
  // Hashes are uniform below 2^32, so a fraction `rate` of them lies below rate * 2^32.
  const HashedMask mask{static_cast<uint64_t>(seed), static_cast<uint32_t>(rate * 0x1p32),
                        static_cast<float>(1 / (1 - rate))};
  const Tensor in = x.contiguous();
  Tensor out = at::empty_like(in);
  at::parallel_for(0, in.numel(), 1 << 15, [&](int64_t first, int64_t end) {
    if (in.scalar_type() == at::kFloat) {
      mask_floats(mask, in.const_data_ptr<float>() + first, out.data_ptr<float>() + first, first, end - first);
    } else {
      mask_bfloats(mask, static_cast<const uint16_t*>(in.const_data_ptr()) + first,
                   static_cast<uint16_t*>(out.data_ptr()) + first, first, end - first);
    }
  });
  return out;
}

struct HashedDropout : torch::autograd::Function<HashedDropout> {
  static Tensor forward(torch::autograd::AutogradContext* context, const Tensor& x, double rate) {
    const auto seed = at::empty({}, at::kLong).random_().item<int64_t>();
    context->saved_data["seed"] = seed;
    context->saved_data["rate"] = rate;
    return masked(x, seed, rate);
  }

  static std::vector<Tensor> backward(torch::autograd::AutogradContext* context, const std::vector<Tensor>& gradients) {
    return {masked(gradients[0], context->saved_data["seed"].toInt(), context->saved_data["rate"].toDouble()), {}};
  }
};

}  // namespace

Tensor drop_out(const Tensor& x, double rate) {
  if (rate == 0) return x;
  const bool hashes = x.is_cpu() && (x.scalar_type() == at::kFloat || x.scalar_type() == at::kBFloat16);
  return hashes ? HashedDropout::apply(x, rate) : at::dropout(x, rate, /*train=*/true);
}

}  // namespace pathvg::nn
