#pragma once

#include <nanobind/nanobind.h>

#include <string_view>

namespace pathvg::python {

namespace nb = nanobind;

// Each of these adds its part of the module pathvg._core, whose types are listed in _core.pyi.
void bind_observer(nb::module_& module);
void bind_commands(nb::module_& module);
void bind_predictor(nb::module_& module);

/// A message as a Python string. It may quote a file's name, whose bytes need not be UTF-8.
nb::str as_python_text(std::string_view text);

}  // namespace pathvg::python
