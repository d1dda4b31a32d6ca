#pragma once

#include <ATen/Context.h>
#include <c10/core/DeviceGuard.h>

#include "ml/device/runtime.h"

namespace pathvg::device {

/// Chooses between TF32 and full float32 on all GPUs while it lives.
class Tf32Scope {
 public:
  Tf32Scope(bool in_products, bool in_cudnn);
  Tf32Scope(const Tf32Scope&) = delete;
  Tf32Scope& operator=(const Tf32Scope&) = delete;
  ~Tf32Scope();

 private:
  std::vector<std::pair<at::Float32Op, at::Float32Precision>> earlier_;
};

/// Applies a runtime to the calling thread while it lives, and then puts back what was there. So pathvg leaves a host
/// program's settings alone, and two Predictors cannot change each other.
///
/// The exception is TF32, which LibTorch keeps for the whole process: it is put back too, but GPU work that runs on
/// other threads at the same moment sees this scope's setting.
class RuntimeScope {
 public:
  explicit RuntimeScope(const Runtime& runtime);
  RuntimeScope(const RuntimeScope&) = delete;
  RuntimeScope& operator=(const RuntimeScope&) = delete;
  ~RuntimeScope();

 private:
  c10::DeviceGuard device_guard_;
  int earlier_openmp_threads_ = 0;
  int earlier_mkl_threads_ = 0;
  std::optional<Tf32Scope> tf32_;
};

/// Puts the default generators of the CPU and of a device back as they were. Otherwise training or loading a model
/// would change the random numbers of a program that uses LibTorch itself.
class GeneratorScope {
 public:
  explicit GeneratorScope(at::Device device);
  GeneratorScope(const GeneratorScope&) = delete;
  GeneratorScope& operator=(const GeneratorScope&) = delete;
  ~GeneratorScope();

 private:
  std::vector<std::pair<at::Generator, Tensor>> states_;
};

/// Makes LibTorch compute on the calling thread alone, for the rest of that thread's life. Use it only on threads that
/// pathvg starts.
void use_one_thread();

}  // namespace pathvg::device
