#pragma once

#include <memory>
#include <vector>

#include "ml/dist/group.h"

namespace c10d {
class Reducer;
}

namespace pathvg::dist {

/// Averages gradients over the ranks, bucket by bucket, while the backward pass still runs.
/// A parameter may belong to only one averager at a time.
class GradientAverager {
 public:
  GradientAverager(const Group& group, const std::vector<Tensor>& parameters);

  /// Runs the backward pass, with `loss_gradient` as the gradient of `loss`. Without `average`, the gradients only add
  /// up on this rank.
  void backward(const Tensor& loss, const Tensor& loss_gradient, bool average);
  /// Puts the buckets in the order in which the first averaged pass filled them. Call it once, after that pass.
  void rebuild_buckets();

 private:
  std::shared_ptr<c10d::Reducer> reducer_;
};

}  // namespace pathvg::dist
