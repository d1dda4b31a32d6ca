// Antialiased bilinear resizing. Released weights were trained on Pillow's filter, which OpenCV does not have.
// LibTorch has it, and a test holds this file to LibTorch's pixels exactly. This one is faster, and lets images and
// slides be read without LibTorch.
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <span>
#include <vector>

#include "base/image/image.h"

namespace pathvg::image {
namespace {

/// For each output pixel along one axis, the run of input pixels that it averages, with fixed-point weights.
class Filter {
 public:
  Filter(int input_length, int output_length) : input_length_(input_length) {
    const double scale = static_cast<double>(input_length) / output_length;
    const double radius = std::max(scale, 1.0);
    const auto centre_of = [&](int output) { return scale * (output + 0.5); };
    const auto edge_at = [&](double place) {
      return std::clamp(static_cast<int>(std::floor(place + 0.5)), 0, input_length);
    };
    for (int output = 0; output < output_length; ++output) {
      firsts_.push_back(edge_at(centre_of(output) - radius));
      const int length = edge_at(centre_of(output) + radius) - firsts_.back();
      taps_ = std::max(taps_, length + length % 2);
    }
    std::vector<double> exact(static_cast<size_t>(output_length) * taps_);
    for (int output = 0; output < output_length; ++output) {
      const auto triangle = std::span(exact).subspan(static_cast<size_t>(output) * taps_,
                                                     edge_at(centre_of(output) + radius) - first(output));
      double total = 0;
      for (int input = first(output); double& weight : triangle) {
        weight = std::max(0.0, 1 - std::abs((input++ - centre_of(output) + 0.5) * (1 / radius)));
        total += weight;
      }
      for (double& weight : triangle) weight /= total;
    }
    // The weights get as many binary places as fit into 16 bits.
    const double largest = std::ranges::max(exact);
    while (fraction_bits_ < 22 && std::lround(largest * (2 << fraction_bits_)) < 1 << 15) ++fraction_bits_;
    for (const double weight : exact)
      weights_.push_back(static_cast<int16_t>(std::lround(weight * (1 << fraction_bits_))));
  }

  /// Every run is padded with zero weights to this even length, since one instruction multiplies and adds a pair.
  [[nodiscard]] int taps() const { return taps_; }
  [[nodiscard]] int first(int output) const { return firsts_[output]; }
  /// The input pixel under a tap. The padding may reach past the image, and then repeats its last pixel.
  [[nodiscard]] int input(int output, int tap) const { return std::min(first(output) + tap, input_length_ - 1); }
  [[nodiscard]] const int16_t* weights(int output) const { return &weights_[static_cast<size_t>(output) * taps_]; }
  [[nodiscard]] int fraction_bits() const { return fraction_bits_; }

  /// One output value, from the input values at `values`, which lie `stride` bytes apart.
  // The sum starts at one half in fixed point, so that the final shift rounds to the nearest value.
  [[nodiscard]] uint8_t average(int output, const uint8_t* values, size_t stride) const {
    int sum = 1 << (fraction_bits_ - 1);
    for (int tap = 0; tap < taps_; ++tap) sum += weights(output)[tap] * values[input(output, tap) * stride];
    return std::min(sum >> fraction_bits_, 255);
  }

 private:
  int input_length_;
  int taps_ = 0;
  int fraction_bits_ = 0;
  std::vector<int> firsts_;
  std::vector<int16_t> weights_;
};

#ifdef __x86_64__
// The two resize functions below compute what Filter::average does, many values at once. Each returns how far it got
// from the left, and the caller computes the rest.

[[gnu::target("avx2")]] __m256i repeated_pair(const int16_t* weights) {
  return _mm256_broadcastd_epi32(_mm_loadu_si32(weights));
}

/// Resizes four rows at a time, two in each vector. Returns how many pixels of each row it has written.
[[gnu::target("avx2")]] int resize_width_avx2(const Image& image, const Filter& filter, Image& resized) {
  // A load reads two bytes past its pair of pixels, and a store writes one byte past its pixel.
  int width = resized.cols - 1;
  while (width > 0 && filter.first(width - 1) + filter.taps() >= image.cols) --width;
  // This turns the bytes r0 g0 b0 r1 g1 b1 into the 16-bit pairs (r0, r1), (g0, g1), (b0, b1).
  const __m256i by_channel =
      _mm256_broadcastsi128_si256(_mm_setr_epi8(0, -1, 3, -1, 1, -1, 4, -1, 2, -1, 5, -1, -1, -1, -1, -1));
  const int taps = filter.taps();
  const int bits = filter.fraction_bits();
  const __m256i shift = _mm256_set1_epi32(bits);
  for (int top = 0; top < image.rows; top += 4) {
    std::array<const uint8_t*, 4> sources{};
    std::array<uint8_t*, 4> targets{};
    for (int row = 0; row < 4; ++row) {
      sources[row] = image.ptr(std::min(top + row, image.rows - 1));
      targets[row] = resized.ptr(std::min(top + row, image.rows - 1));
    }
    for (int x = 0; x < width; ++x) {
      __m256i upper = _mm256_set1_epi32(1 << (bits - 1));
      __m256i lower = upper;
      const int16_t* weights = filter.weights(x);
      for (int tap = 0, offset = 3 * filter.first(x); tap < taps; tap += 2, offset += 6) {
        const auto add = [&](__m256i sums, int row) __attribute__((target("avx2"))) {
          const __m256i pixels =
              _mm256_blend_epi32(_mm256_broadcastq_epi64(_mm_loadu_si64(sources[row] + offset)),
                                 _mm256_broadcastq_epi64(_mm_loadu_si64(sources[row + 1] + offset)), 0xF0);
          return _mm256_add_epi32(
              sums, _mm256_madd_epi16(_mm256_shuffle_epi8(pixels, by_channel), repeated_pair(weights + tap)));
        };
        upper = add(upper, 0);
        lower = add(lower, 2);
      }
      const __m256i words = _mm256_packs_epi32(_mm256_srav_epi32(upper, shift), _mm256_srav_epi32(lower, shift));
      const auto pixels = std::bit_cast<std::array<uint32_t, 8>>(_mm256_packus_epi16(words, words));
      // Packing works within each 128-bit half, which leaves rows 0, 1, 2 and 3 in words 0, 4, 1 and 5.
      for (int row = 0; row < 4; ++row) std::memcpy(targets[row] + 3L * x, &pixels[row % 2 * 4 + row / 2], 4);
    }
  }
  return width;
}

/// Resizes 32 bytes of a row at a time. Returns how many bytes of each row it has written.
[[gnu::target("avx2")]] int resize_height_avx2(const Image& image, const Filter& filter, Image& resized) {
  const int bytes = 3 * image.cols / 32 * 32;
  const int bits = filter.fraction_bits();
  const __m256i shift = _mm256_set1_epi32(bits);
  const __m256i zero = _mm256_setzero_si256();
  std::vector<const uint8_t*> sources(filter.taps());
  for (int y = 0; y < resized.rows; ++y) {
    for (int tap = 0; tap < filter.taps(); ++tap) sources[tap] = image.ptr(filter.input(y, tap));
    uint8_t* target = resized.ptr(y);
    const int16_t* weights = filter.weights(y);
    for (int x = 0; x < bytes; x += 32) {
      __m256i sums[4];  // A std::array would drop the vector's alignment attribute.
      for (__m256i& sum : sums) sum = _mm256_set1_epi32(1 << (bits - 1));
      for (size_t tap = 0; tap < sources.size(); tap += 2) {
        const __m256i above = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(sources[tap] + x));
        const __m256i below = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(sources[tap + 1] + x));
        for (int part = 0; part < 4; ++part) {
          const __m256i pairs = part < 2 ? _mm256_unpacklo_epi8(above, below) : _mm256_unpackhi_epi8(above, below);
          const __m256i wide = part % 2 == 0 ? _mm256_unpacklo_epi8(pairs, zero) : _mm256_unpackhi_epi8(pairs, zero);
          sums[part] = _mm256_add_epi32(sums[part], _mm256_madd_epi16(wide, repeated_pair(weights + tap)));
        }
      }
      for (__m256i& sum : sums) sum = _mm256_srav_epi32(sum, shift);
      _mm256_storeu_si256(
          reinterpret_cast<__m256i*>(target + x),
          _mm256_packus_epi16(_mm256_packs_epi32(sums[0], sums[1]), _mm256_packs_epi32(sums[2], sums[3])));
    }
  }
  return bytes;
}

#endif

Image resize_width(const Image& image, int width) {
  const Filter filter(image.cols, width);
  Image resized(image.rows, width);
  int done = 0;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) done = resize_width_avx2(image, filter, resized);
#endif
  for (int y = 0; y < image.rows; ++y) {
    for (int x = done; x < width; ++x) {
      for (int channel = 0; channel < 3; ++channel)
        resized(y, x)[channel] = filter.average(x, image.ptr(y) + channel, 3);
    }
  }
  return resized;
}

Image resize_height(const Image& image, int height) {
  const Filter filter(image.rows, height);
  Image resized(height, image.cols);
  int done = 0;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) done = resize_height_avx2(image, filter, resized);
#endif
  for (int y = 0; y < height; ++y) {
    for (int byte = done; byte < 3 * image.cols; ++byte)
      resized.ptr(y)[byte] = filter.average(y, image.ptr(0) + byte, image.step);
  }
  return resized;
}

}  // namespace

Image resize_image(const Image& image, Size size) {
  if (size == size_of(image)) return image.clone();
  const Image narrowed = size.width == image.cols ? image : resize_width(image, size.width);
  return size.height == image.rows ? narrowed : resize_height(narrowed, size.height);
}

}  // namespace pathvg::image
