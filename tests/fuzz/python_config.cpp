#include "grounding/compat/python_config.h"

#include <nlohmann/json.hpp>

#include "pathvg/core/error.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
  pathvg::json_line(pathvg::compat::parse_python_config({reinterpret_cast<const char*>(data), size}));
  return 0;
} catch (const pathvg::InputError&) {
  return 0;
}
