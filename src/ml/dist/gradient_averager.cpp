#include "ml/dist/gradient_averager.h"

#include <torch/csrc/distributed/c10d/reducer.hpp>
#include <torch/version.h>

#include "base/core/fail.h"
#include "ml/dist/connection.h"

namespace pathvg::dist {

GradientAverager::GradientAverager(const Group& group, const std::vector<Tensor>& parameters) {
  if (!group.connection_) return;
  constexpr int64_t bucket_bytes = c10d::kDefaultBucketBytesCap;
  auto buckets = std::get<0>(c10d::compute_bucket_assignment_by_size(parameters, {bucket_bytes}));
  // The backward pass reaches the last parameters first, so their buckets go first.
  std::ranges::reverse(buckets);
  reducer_ = std::make_shared<c10d::Reducer>(
      parameters, buckets, group.connection_->group_for(parameters[0]),
      /*expect_sparse_gradients=*/std::vector<bool>(), bucket_bytes, /*find_unused_parameters=*/false,
      /*gradient_as_bucket_view=*/true, /*param_names=*/std::unordered_map<size_t, std::string>(),
      c10d::kDefaultFirstBucketBytes,
      /*skip_all_reduce_unused_params=*/false, /*use_python_reducer=*/false
#if TORCH_VERSION_MAJOR > 2 || TORCH_VERSION_MINOR > 10
      ,
      /*bucket_bytes_cap_list=*/std::vector<int64_t>()
#endif
  );
}

void GradientAverager::backward(const Tensor& loss, const Tensor& loss_gradient, bool average) {
  if (!reducer_ || !average) {
    loss.backward(loss_gradient);
    return;
  }
  reducer_->prepare_for_forward();
  reducer_->prepare_for_backward({});
  try {
    loss.backward(loss_gradient);
  } catch (const std::exception& error) {
    // Gloo's errors come out of the backward pass with no type of their own.
    if (plain_message(error).find("gloo") != std::string::npos) throw LostContact(plain_message(error));
    throw;
  }
}

void GradientAverager::rebuild_buckets() {
  if (reducer_) reducer_->rebuild_buckets();
}

}  // namespace pathvg::dist
