#include "ml/device/autocast.h"

#include <ATen/autocast_mode.h>

namespace pathvg::device {

Autocast::Autocast(at::Device device, bool enabled)
    : device_(device.type()),
      was_enabled_(at::autocast::is_autocast_enabled(device_)),
      earlier_type_(at::autocast::get_autocast_dtype(device_)) {
  at::autocast::set_autocast_dtype(device_, at::kBFloat16);
  at::autocast::set_autocast_enabled(device_, enabled);
  at::autocast::increment_nesting();
}

Autocast::~Autocast() {
  // Autocast caches the weights that it has cast. The outermost scope clears them, as the next update makes them stale.
  if (at::autocast::decrement_nesting() == 0) at::autocast::clear_cache();
  at::autocast::set_autocast_enabled(device_, was_enabled_);
  at::autocast::set_autocast_dtype(device_, earlier_type_);
}

at::ScalarType arithmetic_type(const Tensor& weight) {
  return at::autocast::is_autocast_enabled(weight.device().type()) ? at::kBFloat16 : weight.scalar_type();
}

Tensor full_precision(const Tensor& tensor) {
  return tensor.scalar_type() == at::kBFloat16 ? tensor.to(at::kFloat) : tensor;
}

}  // namespace pathvg::device
