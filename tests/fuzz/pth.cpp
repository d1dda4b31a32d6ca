#include "ml/tensors/pth.h"

#include "input_file.h"
#include "pathvg/core/error.h"
#include "tensor_checks.h"

/// LibTorch's zip reader keeps its directory when its constructor throws.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the sanitizer's own name.
extern "C" const char* __lsan_default_suppressions() { return "leak:mz_zip_reader"; }

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): likewise.
extern "C" const char* __lsan_default_options() { return "print_suppressions=0"; }

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
  pathvg::touch_tensors(pathvg::tensors::PthFile(pathvg::input_file(data, size)).state_dict());
  return 0;
} catch (const pathvg::InputError&) {
  return 0;
}
