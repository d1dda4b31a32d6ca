#include "base/core/console.h"

#include <indicators/progress_bar.hpp>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <atomic>
#include <iostream>
#include <map>
#include <mutex>

#include "base/core/log.h"
#include "base/core/signals.h"
#include "base/core/strings.h"

namespace pathvg {
namespace {

class Console final : public Observer {
 public:
  Console() {
    // On a terminal, each log line starts by erasing the progress bar that it replaces.
    log_.set_pattern(is_terminal_ ? "\r\033[K%v" : "%v");
  }

  void on_log(LogLevel level, const std::string& message) override {
    if (level >= (is_quiet_ ? LogLevel::error : LogLevel::info))
      log_.info("{}{}", prefix_of(level), printable(message));
  }

  void on_progress(const ProgressReport& report) override {
    if (is_quiet_ || !is_due(report)) return;
    const std::string status = report.status();
    if (!is_terminal_) return log_info("{}: {}", report.label, status);
    namespace option = indicators::option;
    indicators::ProgressBar bar(option::BarWidth{20}, option::PrefixText{printable(report.label) + " "},
                                option::PostfixText{status}, option::MaxProgress{report.total},
                                option::Stream{std::cerr});
    bar.set_progress(static_cast<size_t>(report.done));
  }

  void on_progress_end(const std::string& label) override {
    const std::scoped_lock lock(mutex_);
    if (last_shown_.erase(label) > 0 && is_terminal_) std::cerr << "\r\033[K";
  }

  void on_unsaved_work() override { defer_stop_signals(); }
  int stop_signal() override { return pending_stop_signal(); }

  void quieten() { is_quiet_ = true; }

 private:
  bool is_due(const ProgressReport& report) {
    const std::scoped_lock lock(mutex_);
    double& last_shown = last_shown_[report.label];
    if (report.seconds - last_shown < (is_terminal_ ? 0.2 : 30)) return false;
    last_shown = report.seconds;
    return true;
  }

  bool is_terminal_ = ::isatty(STDERR_FILENO) != 0;
  std::atomic<bool> is_quiet_ = false;
  spdlog::logger log_{"pathvg", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  std::mutex mutex_;
  std::map<std::string, double> last_shown_;  // For each label, the report's `seconds` when it was last shown.
};

Console& the_console() {
  static Console instance;
  return instance;
}

}  // namespace

Observer& console() { return the_console(); }

void quieten_console() { the_console().quieten(); }

const char* prefix_of(LogLevel level) {
  if (level == LogLevel::error) return "error: ";
  return level == LogLevel::warning ? "warning: " : "";
}

}  // namespace pathvg
