#include "ml/device/runtime_scope.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <dlfcn.h>
#include <omp.h>

#include <tuple>

namespace pathvg::device {
namespace {

/// The first time that a thread computes, ATen sets its thread count to the process's, which would undo an earlier
/// choice. So this triggers that step now. Its "already done" flag is defined in a header, and exists twice: the first
/// call sets this program's copy, and get_num_threads sets LibTorch's.
void let_aten_set_up_this_thread() {
  at::internal::lazy_init_num_threads();
  std::ignore = at::get_num_threads();
}

/// Returns the earlier number, where 0 means MKL's own choice. Does nothing in a LibTorch without MKL.
int set_mkl_threads(int threads) {
  // The function is looked up while running. GNU ld refuses even a weak reference to a library that only LibTorch
  // links.
  static const auto set_local = reinterpret_cast<int (*)(int)>(::dlsym(RTLD_DEFAULT, "MKL_Set_Num_Threads_Local"));
  return set_local != nullptr ? set_local(threads) : 0;
}

}  // namespace

// LibTorch's older switches, allowTF32CuBLAS and allowTF32CuDNN, throw once a host program has used these newer ones.
Tf32Scope::Tf32Scope(bool in_products, bool in_cudnn) {
  at::Context& context = at::globalContext();
  for (const at::Float32Op op : {at::Float32Op::MATMUL, at::Float32Op::CONV, at::Float32Op::RNN}) {
    const bool wanted = op == at::Float32Op::MATMUL ? in_products : in_cudnn;
    const at::Float32Precision earlier = context.float32Precision(at::Float32Backend::CUDA, op);
    if (wanted == (earlier == at::Float32Precision::TF32)) continue;
    earlier_.emplace_back(op, earlier);
    context.setFloat32Precision(at::Float32Backend::CUDA, op,
                                wanted ? at::Float32Precision::TF32 : at::Float32Precision::IEEE);
  }
}

Tf32Scope::~Tf32Scope() {
  at::Context& context = at::globalContext();
  for (const auto& [op, earlier] : earlier_) {
    // The earlier value may have been inherited from the host's general setting, and then it should go on following it.
    context.setFloat32Precision(at::Float32Backend::CUDA, op, at::Float32Precision::NONE);
    if (context.float32Precision(at::Float32Backend::CUDA, op) != earlier)
      context.setFloat32Precision(at::Float32Backend::CUDA, op, earlier);
  }
}

RuntimeScope::RuntimeScope(const Runtime& runtime) : device_guard_(runtime.device) {
  // OpenMP and MKL are set directly, because their counts belong to this thread alone. at::set_num_threads would also
  // change every thread that starts later.
  let_aten_set_up_this_thread();
  earlier_openmp_threads_ = omp_get_max_threads();
  const int threads = runtime.threads > 0 ? runtime.threads : earlier_openmp_threads_;
  omp_set_num_threads(threads);
  earlier_mkl_threads_ = set_mkl_threads(threads);
  // Under bfloat16, a matrix product stays in float32 only where it needs that precision, so it must not use TF32.
  if (runtime.device.is_cuda()) tf32_.emplace(runtime.tf32, runtime.tf32 || runtime.bfloat16);
}

RuntimeScope::~RuntimeScope() {
  omp_set_num_threads(earlier_openmp_threads_);
  set_mkl_threads(earlier_mkl_threads_);
}

GeneratorScope::GeneratorScope(at::Device device) {
  for (const at::Device owner : {at::Device(at::kCPU), device}) {
    at::Generator generator = at::globalContext().defaultGenerator(owner);
    const std::scoped_lock lock(generator.mutex());
    states_.emplace_back(generator, generator.get_state());
  }
}

GeneratorScope::~GeneratorScope() {
  for (auto& [generator, state] : states_) {
    const std::scoped_lock lock(generator.mutex());
    generator.set_state(state);
  }
}

void use_one_thread() {
  let_aten_set_up_this_thread();
  omp_set_num_threads(1);
  set_mkl_threads(1);
}

}  // namespace pathvg::device
