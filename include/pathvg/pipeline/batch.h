#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "pathvg/pipeline/sample.h"
#include "pathvg/tensors/tensor_map.h"
#include "pathvg/text/wordpiece.h"

// Axes, here and in the models: B batch, S segments (the expression, then knowledge sentences), L text
// tokens, N image tokens, D model width, T targets of a row, K candidate boxes, H and W pixels or cells.

namespace pathvg {

struct TextIds {
  Tensor ids;           ///< [B, S, L]; 0 is padding.
  int64_t longest = 0;  ///< Past this, every segment is padding. Known without asking the device.
};

struct Targets {
  Tensor boxes;  ///< [B, T, 4]: x1, y1, x2, y2 in canvas fractions, the row's own box first.
  Tensor valid;  ///< [B, T]
};

/// What turns canvases of 8-bit pixels into a model's input, on the device that holds them.
struct PendingNormalization {
  Tensor extents;  ///< [B, 4]: x1, y1, x2, y2 of the pixels that each image covers. The rest is padding.
  Tensor colours;  ///< [2, 3]: the mean and the deviation of red, green and blue.
  at::ScalarType type = at::kFloat;  ///< Of the model's weights.
};

struct Batch {
  /// [B, 3, H, W], channels last, and fewer than B if rows share them. They are bytes, a quarter as much to write and
  /// to upload as floats, so models read them through normalized_images().
  Tensor images;
  PendingNormalization pending;  ///< Undefined if `images` are floats that are already normalised.
  Tensor image_of_row;           ///< [B]; undefined if each row has its own.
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
  Collator(const WordPiece& tokenizer, const InputOptions& input, const at::TensorOptions& floats);

  /// Neighbouring samples that share their pixels and placement share an image.
  /// Copies to a GPU from pinned memory on a side stream, so that only the calling thread waits.
  [[nodiscard]] Batch operator()(std::span<const Sample> samples) const;

 private:
  void add_images(std::span<const Sample> samples, Batch& batch) const;
  [[nodiscard]] TextIds tokenize(std::span<const Sample> samples) const;
  void move_to_device(Batch& batch) const;

  const WordPiece* tokenizer_;
  InputOptions input_;
  at::TensorOptions floats_;
};

}  // namespace pathvg
