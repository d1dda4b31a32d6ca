#include "ml/nn/packed_module.h"

namespace pathvg::nn {

void PackedModule::train(bool on) {
  Module::train(on);
  const std::scoped_lock lock(mutex_);
  packed_.clear();
}

bool PackedModule::can_pack(const Tensor& weight, const Tensor& input) const {
  if (is_training() && weight.requires_grad()) return false;
  return !at::GradMode::is_enabled() || (!weight.requires_grad() && !input.requires_grad());
}

device::Weights PackedModule::packed(const Key& key, const std::function<device::Weights()>& pack) {
  const std::scoped_lock lock(mutex_);
  const auto found = packed_.find(key);
  return found != packed_.end() ? found->second : packed_.emplace(key, pack()).first->second;
}

}  // namespace pathvg::nn
