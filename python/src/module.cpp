#include <nanobind/stl/filesystem.h>

#include "base/core/failure.h"
#include "base/image/libraries.h"
#include "bindings.h"
#include "commands/settings.h"
#include "ml/device/allocator.h"
#include "ml/nn/checkpoint_file.h"
#include "pathvg/core/version.h"

namespace pathvg::python {
namespace {

/// Sorts errors as the programs' exit statuses do.
void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::exception& error) {
    const Failure failure = Failure::of(error);
    const nb::object type = failure.status > 128 ? nb::borrow(PyExc_KeyboardInterrupt)
                                                 : nb::getattr(nb::module_::import_("pathvg._errors"),
                                                               failure.status == 2 ? "InputError" : "Error");
    PyErr_SetObject(type.ptr(), as_python_text(failure.message).ptr());
  }
}

}  // namespace

nb::str as_python_text(std::string_view text) {
  return nb::cast<nb::str>(nb::bytes(text.data(), text.size()).attr("decode")("utf-8", "backslashreplace"));
}

}  // namespace pathvg::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): nanobind declares the function.
  using namespace pathvg;
  // This is the one setting of the process that importing changes, and Pillow and OpenCV make the same change.
  image::configure_libtiff();
  // An object that a daemon thread still uses at exit is no leak, and would be reported as one.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(python::raise_in_python);
  module.attr("version") = python::as_python_text(version());
  module.def("set_package_folder", [](const fs::path& folder) {
    commands::bundled_configs() = folder / "configs";
    nn::bundled_models() = folder / "models";
  });
  module.def("keep_freed_memory", device::keep_freed_memory);
  python::bind_observer(module);
  python::bind_commands(module);
  python::bind_predictor(module);
}
