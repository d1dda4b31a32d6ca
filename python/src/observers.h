#pragma once

#include <atomic>

#include "base/core/observer.h"
#include "bindings.h"

// These are called without the GIL, from any thread, and take it for as long as they are in Python.

namespace pathvg::python {

/// Passes the log on to the Python logger "pathvg".
class LoggingObserver : public Observer {
 public:
  void on_log(LogLevel level, const std::string& message) override;
};

/// Also reports a command's progress and metrics, and lets another thread stop it.
class CommandObserver final : public LoggingObserver {
 public:
  /// `show_progress` gets a line of text, which is empty once the work has ended. `take_metrics` gets a row as JSON.
  CommandObserver(nb::callable show_progress, nb::callable take_metrics)
      : show_progress_(std::move(show_progress)), take_metrics_(std::move(take_metrics)) {}

  void stop() { is_stopping_ = true; }

  void on_progress(const ProgressReport& report) override;
  void on_progress_end(const std::string& label) override;
  void on_metrics(const Json& row) override;
  void on_unsaved_work() override { has_unsaved_work_ = true; }
  int stop_signal() override;

 private:
  nb::callable show_progress_;
  nb::callable take_metrics_;
  std::atomic<bool> is_stopping_ = false;
  std::atomic<bool> has_unsaved_work_ = false;
  std::atomic<double> last_shown_seconds_ = 0;
};

}  // namespace pathvg::python
