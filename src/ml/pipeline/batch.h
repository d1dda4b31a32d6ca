#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "base/image/colour_statistics.h"
#include "base/text/tokenizer.h"
#include "ml/pipeline/sample.h"
#include "ml/tensors/tensor_map.h"

// The axes, here and in the models, are: B batch, S segments (the expression, then the knowledge sentences), L text
// tokens, N image tokens, D model width, C channels, T targets of a row, K candidate boxes, and H and W pixels or grid
// positions.

namespace pathvg::pipeline {

struct TextIds {
  Tensor ids;  ///< [B, S, L]; 0 is padding.
  /// The number of tokens in the longest segment. It is kept on the host, so that reading it never waits for a GPU.
  int64_t longest = 0;
};

struct Targets {
  Tensor boxes;              ///< [B, T, 4]: x1, y1, x2, y2 in canvas fractions, the row's own box first.
  Tensor valid;              ///< [B, T]; false at the padding of a row with fewer than T targets.
  Tensor image_of_row = {};  ///< The same as the batch's, so that a loss can see what else a row's image holds.
  /// [B, 1, H, W], for a coarse grid over the canvas: false where nobody has said whether the row's text is there.
  /// Undefined if that is known everywhere.
  Tensor is_known = {};
};

/// What turns canvases of 8-bit pixels into a model's input, on the device that holds them.
struct PendingNormalization {
  Tensor extents;  ///< [B, 4]: x1, y1, x2, y2 of the pixels that each image covers. The rest is padding.
  Tensor colours;  ///< [2, 3]: the mean and the deviation of red, green and blue.
  at::ScalarType type = at::kFloat;  ///< The type of the model's weights.
};

struct Batch {
  /// [B, 3, H, W], channels last; there are fewer than B images if rows share them. They are bytes, which are a quarter
  /// the size of floats to write and to upload, so models read them through normalized_images().
  Tensor images;
  PendingNormalization pending;  ///< Undefined if `images` are floats that are already normalised.
  Tensor image_of_row;           ///< [B]: each row's index into `images`; undefined if no rows share an image.
  TextIds text;
  Targets targets;
  std::vector<Placement> placements;

  /// The images with each channel normalised, and zero in the padding.
  [[nodiscard]] Tensor normalized_images() const;
};

/// Turns samples into tensors on a device. Several threads may use it at once.
class Collator {
 public:
  /// `floats` gives the device and the floating-point type. The tokenizer must outlive the collator.
  Collator(const text::Tokenizer& tokenizer, const InputOptions& input, const image::ColourStatistics& colours,
           const at::TensorOptions& floats);
  /// For an encoder that reads only images. The batches have no text.
  Collator(int canvas, const image::ColourStatistics& colours, const at::TensorOptions& floats);

  /// Neighbouring samples that share their pixels and placement share an image.
  /// Copies to a GPU from pinned memory on a side stream, so that only the calling thread waits.
  [[nodiscard]] Batch operator()(std::span<const Sample> samples) const;

  [[nodiscard]] int canvas() const { return input_.imsize; }

 private:
  void add_images(std::span<const Sample> samples, Batch& batch) const;
  [[nodiscard]] TextIds tokenize(std::span<const Sample> samples) const;

  const text::Tokenizer* tokenizer_ = nullptr;
  InputOptions input_;
  image::ColourStatistics colours_;
  at::TensorOptions floats_;
};

}  // namespace pathvg::pipeline
