#include "observers.h"

#include <array>
#include <cmath>

#include "base/core/signals.h"
#include "base/core/strings.h"

namespace pathvg::python {
namespace {

/// An exception from a handler of the user's log must not unwind through a loading thread or a destructor. So Python
/// prints it, and the work goes on.
template <class Call>
void call_python(const Call& call) {
  const nb::gil_scoped_acquire gil;
  try {
    call();
  } catch (nb::python_error& error) {
    error.discard_as_unraisable("pathvg");
  }
}

}  // namespace

void LoggingObserver::on_log(LogLevel level, const std::string& message) {
  constexpr std::array methods{"debug", "info", "warning", "error"};
  call_python([&] {
    const nb::object logger = nb::module_::import_("logging").attr("getLogger")("pathvg");
    logger.attr(methods.at(static_cast<size_t>(level)))(as_python_text(printable(message)));
  });
}

void CommandObserver::on_progress(const ProgressReport& report) {
  constexpr double seconds_between_lines = 0.25;
  if (!has_unsaved_work_ && is_stopping_) throw Stopped(SIGINT);
  // The clock starts again with each piece of work, so the difference may be negative.
  if (std::abs(report.seconds - last_shown_seconds_) < seconds_between_lines) return;
  last_shown_seconds_ = report.seconds;
  call_python([&] { show_progress_(as_python_text(printable(report.label + ": " + report.status()))); });
}

void CommandObserver::on_progress_end(const std::string& /*label*/) {
  call_python([&] { show_progress_(""); });
}

void CommandObserver::on_metrics(const Json& row) {
  call_python([&] { take_metrics_(as_python_text(json_line(row))); });
}

int CommandObserver::stop_signal() { return is_stopping_ ? SIGINT : 0; }

void bind_observer(nb::module_& module) {
  nb::class_<CommandObserver>(module, "Observer")
      .def(nb::init<nb::callable, nb::callable>())
      .def("stop", &CommandObserver::stop);
}

}  // namespace pathvg::python
