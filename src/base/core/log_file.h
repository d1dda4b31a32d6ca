#pragma once

#include <memory>
#include <string>

#include "base/core/files.h"
#include "base/core/observer.h"

namespace pathvg {

/// Passes everything on to another observer, and also keeps the log in a file, with the time of each line. Lines wait
/// in memory until the file is named, since a run makes its folder only after its input has passed all checks.
class LogFile final : public Observer {
 public:
  explicit LogFile(Observer& next);
  ~LogFile() override;

  /// Appends to the file, starting with the lines so far.
  void open(const fs::path& path);
  /// Adds a line to the log file without passing it on to the next observer.
  void record(LogLevel level, const std::string& message);

  void on_log(LogLevel level, const std::string& message) override;
  void on_progress(const ProgressReport& report) override { next_->on_progress(report); }
  void on_progress_end(const std::string& label) override { next_->on_progress_end(label); }
  void on_metrics(const Json& row) override { next_->on_metrics(row); }
  void on_unsaved_work() override { next_->on_unsaved_work(); }
  int stop_signal() override { return next_->stop_signal(); }

 private:
  struct Sinks;

  Observer* next_;
  std::unique_ptr<Sinks> sinks_;
};

}  // namespace pathvg
