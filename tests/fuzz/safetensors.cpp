#include "ml/tensors/safetensors.h"

#include "input_file.h"
#include "pathvg/core/error.h"
#include "tensor_checks.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
  pathvg::touch_tensors(pathvg::tensors::read_safetensors(pathvg::input_file(data, size)).tensors);
  return 0;
} catch (const pathvg::InputError&) {
  return 0;
}
