#include "call.h"

#include <ATen/Context.h>

#include <algorithm>
#include <span>

#include "device_memory.h"

namespace simulated_gpu {
namespace {

using c10::IValue;

/// Replaces each defined tensor in an argument or a result by what `change` makes of it.
void change_tensors(IValue& value, const std::function<Tensor(const Tensor&)>& change) {
  if (value.isTensor() && value.toTensor().defined()) value = change(value.toTensor());
  if (!value.isTensorList() && !value.isOptionalTensorList()) return;
  const c10::impl::GenericList list = value.toList().copy();
  for (size_t index = 0; index < list.size(); ++index) {
    IValue element = list.get(index);
    change_tensors(element, change);
    list.set(index, std::move(element));
  }
  value = list;
}

/// One call of an operator on a device: it shows the arguments to the CPU's kernel, and brings the results back.
class Call {
 public:
  explicit Call(const c10::OperatorHandle& op) : op_(op), name_(op.schema().name()), is_copy_(name_ == "aten::copy_") {}

  void run(torch::jit::Stack& stack) {
    const std::vector<c10::Argument>& formals = op_.schema().arguments();
    const std::span arguments = std::span(stack).last(formals.size());
    if (is_copy_) count_copy(arguments[0].toTensor(), arguments[1].toTensor(), arguments[2].toBool());
    for (size_t index = 0; index < formals.size(); ++index) to_host(arguments[index], formals[index]);
    Gpu& gpu = use(device_);
    for (size_t index = 0; index < formals.size(); ++index) choose_generator(arguments[index], formals[index], gpu);
    refuse_what_only_the_cpu_accepts(arguments);
    {
      // Autograd, autocast and the profiler have seen the call already, and must not see the CPU kernel's own calls.
      const c10::impl::ExcludeDispatchKeyGuard plain(c10::autograd_dispatch_keyset_with_ADInplaceOrView |
                                                     c10::autocast_dispatch_keyset);
      const at::DisableRecordFunctionGuard unrecorded;
      op_.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), &stack);
    }
    for (const auto& [tensor, host] : tensors_) follow_resizing(tensor, host);
    for (IValue& result : std::span(stack).last(op_.schema().returns().size()))
      change_tensors(result, [&](const Tensor& host) { return to_device(host); });
    count(gpu);
  }

 private:
  void meet(Device device) {
    const DeviceIndex index = resolve(device.index());
    TORCH_CHECK(device_ < 0 || device_ == index || is_copy_, "Expected all tensors to be on the same device, but ",
                name_, " got cuda:", +device_, " and cuda:", +index);
    if (device_ < 0) device_ = index;
  }

  Storage to_host(const Storage& storage) {
    meet(storage.device());
    return storages_.emplace_back(storage, twin_of(storage)).second;
  }

  void to_host(IValue& value, const c10::Argument& formal) {
    if (value.isStorage()) value = to_host(value.toStorage());
    if (value.isDevice() && value.toDevice().is_cuda()) {
      meet(value.toDevice());
      value = Device(at::kCPU);
    }
    const bool is_index = value.isOptionalTensorList();
    change_tensors(value, [&](const Tensor& tensor) {
      if (is_index && tensor.is_cuda() && tensor.scalar_type() == at::kBool) has_mask_ = true;
      if (tensor.is_cpu() && is_index)
        uploaded_indices_ += std::max<int64_t>(1, tensor.numel() * tensor.element_size());
      // CUDA takes a CPU tensor as an index, in a copy, or as a lone number that is only read.
      const bool is_number =
          tensor.dim() == 0 && !formal.alias_info() && formal.type()->kind() == c10::TensorType::Kind;
      TORCH_CHECK(tensor.is_cuda() || is_index || is_copy_ || is_number,
                  "Expected all tensors to be on the same device, but ", name_, " got ", formal.name(), " on ",
                  tensor.device(), " and others on cuda");
      for (const auto& [known, host] : tensors_)
        if (known.is_same(tensor)) return host;
      return tensors_.emplace_back(tensor, tensor.is_cuda() ? tensor_over(to_host(tensor.storage()), tensor) : tensor)
          .second;
    });
  }

  /// Random numbers come from the device's generator, and never from the CPU's.
  static void choose_generator(IValue& value, const c10::Argument& formal, const Gpu& gpu) {
    if (formal.name() != "generator") return;
    TORCH_CHECK(value.isNone() || value.toGenerator() == gpu.generator, "Expected a 'cuda' device type for generator");
    value = gpu.generator;
  }

  void refuse_what_only_the_cpu_accepts(std::span<IValue> arguments) const {
    if (name_ == "aten::native_layer_norm" || name_ == "aten::native_group_norm") {
      for (const auto& [tensor, host] : tensors_)
        TORCH_CHECK(tensor.dtype() == tensors_[0].first.dtype(), name_, " on CUDA needs weights of its input's type");
    }
    if (!name_.starts_with("aten::_fused_adam")) return;
    const std::vector<Tensor> parameters = arguments[0].toTensorVector();
    for (const IValue& list : arguments.first(4)) {
      for (size_t index = 0; const Tensor& tensor : list.toTensorVector()) {
        const Tensor& parameter = parameters.at(index++);
        bool alike = tensor.dtype() == parameter.dtype() && tensor.sizes() == parameter.sizes() &&
                     tensor.is_non_overlapping_and_dense();
        for (int64_t axis = 0; alike && axis < tensor.dim(); ++axis)
          alike = tensor.size(axis) == 1 || tensor.stride(axis) == parameter.stride(axis);
        TORCH_CHECK(alike, "params, grads, exp_avgs, and exp_avg_sqs must have same dtype, device, and layout");
      }
    }
  }

  Storage to_device(const Storage& twin) {
    for (const auto& [storage, known] : storages_) {
      if (!known.is_alias_of(twin)) continue;
      if (storage.nbytes() != twin.nbytes()) {  // The kernel has resized it.
        storage.set_data_ptr_noswap(device_pointer(twin, storage.device().index()));
        storage.set_nbytes(twin.nbytes());
      }
      return storage;
    }
    Storage storage({}, twin.nbytes(), device_pointer(twin, resolve(device_)), device_allocator(), /*resizable=*/true);
    return storages_.emplace_back(std::move(storage), twin).first;
  }

  Tensor to_device(const Tensor& host) {
    for (const auto& [tensor, known] : tensors_)
      if (known.is_same(host)) return tensor;
    return tensor_over(to_device(host.storage()), host);
  }

  /// resize_, set_ and operators with an `out` may change their argument's storage and shape.
  void follow_resizing(const Tensor& tensor, const Tensor& host) {
    if (!tensor.is_cuda()) return;
    if (Storage storage = to_device(host.storage()); !storage.is_alias_of(tensor.storage()))
      tensor.unsafeGetTensorImpl()->set_storage_keep_dtype(std::move(storage));
    if (tensor.sizes() != host.sizes() || tensor.strides() != host.strides() ||
        tensor.storage_offset() != host.storage_offset())
      lay_out_like(tensor, host);
  }

  static void count_copy(const Tensor& to, const Tensor& from, bool non_blocking) {
    if (to.is_cpu()) ++use(from.get_device()).waits;
    if (!from.is_cpu()) return;
    Gpu& gpu = use(to.get_device());
    gpu.uploaded_bytes += to.numel() * to.element_size();
    gpu.blocking_uploads += !non_blocking;  // PyTorch waits for the stream after such a copy.
  }

  void count_product(Gpu& gpu) const {
    const bool is_convolution = name_.starts_with("aten::convolution");
    if (!is_convolution && name_ != "aten::mm" && name_ != "aten::addmm" && name_ != "aten::bmm") return;
    if (tensors_[0].first.scalar_type() != at::kFloat) return;
    const at::Float32Precision precision = at::globalContext().float32Precision(
        at::Float32Backend::CUDA, is_convolution ? at::Float32Op::CONV : at::Float32Op::MATMUL);
    ++(precision == at::Float32Precision::TF32 ? gpu.tf32_products : gpu.ieee_products);
  }

  void count(Gpu& gpu) const {
    // The host waits where it needs a value, or a shape that depends on values. Only a mask makes an index do that.
    const bool needs_shape = op_.hasTag(at::Tag::dynamic_output_shape) && name_ != "aten::index";
    gpu.waits += op_.hasTag(at::Tag::data_dependent_output) || needs_shape || has_mask_;
    gpu.uploaded_bytes += uploaded_indices_;
    gpu.blocking_uploads += uploaded_indices_ > 0;
    if (name_.starts_with("aten::empty") || name_ == "aten::resize_" || name_ == "aten::set_") return;
    ++gpu.kernels;
    count_product(gpu);
    const std::scoped_lock lock(machine().mutex);
    ++gpu.operators[c10::toString(op_.operator_name())];
  }

  const c10::OperatorHandle& op_;
  const std::string& name_;
  bool is_copy_;
  bool has_mask_ = false;
  int64_t uploaded_indices_ = 0;
  DeviceIndex device_ = -1;
  std::vector<std::pair<Tensor, Tensor>> tensors_;     ///< Each as the program sees it, and as the CPU's kernel does.
  std::vector<std::pair<Storage, Storage>> storages_;  ///< Likewise.
};

}  // namespace

void run_on_host(const c10::OperatorHandle& op, torch::jit::Stack* stack) { Call(op).run(*stack); }

}  // namespace simulated_gpu
