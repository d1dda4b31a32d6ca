#pragma once

#include <cstdint>
#include <string>

#include "base/core/json.h"

namespace pathvg {

enum class LogLevel : uint8_t { debug, info, warning, error };

struct ProgressReport {
  std::string label;
  std::string unit;
  int64_t done = 0;
  int64_t total = 0;
  double seconds = 0;  ///< The time since this process began the work.
  double rate = 0;     ///< Units per second over that time.
  std::string note;    ///< How the work is going, such as the latest loss. May be empty.

  /// The count, the rate, the time left and the note, in one line.
  [[nodiscard]] std::string status() const;
};

/// How a command reports to its caller, and learns that it should stop. This base class is silent and never stops.
/// Loading threads log too, so on_log may be called from several threads at once.
class Observer {
 public:
  Observer() = default;
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer() = default;

  virtual void on_log(LogLevel /*level*/, const std::string& /*message*/) {}
  /// Until on_unsaved_work() has been called, this may throw Stopped to end the command at once.
  virtual void on_progress(const ProgressReport& /*report*/) {}
  /// The work with this label has ended, whether it finished or not.
  virtual void on_progress_end(const std::string& /*label*/) {}
  /// Training has added this row to metrics.jsonl.
  virtual void on_metrics(const Json& /*row*/) {}
  /// From now on the command has work to save, so a stop should wait until the command polls stop_signal().
  virtual void on_unsaved_work() {}
  /// A signal's number, such as SIGINT, asks the command to save what it can and throw Stopped. 0 lets it go on.
  virtual int stop_signal() { return 0; }
};

/// Makes an observer the calling thread's current one for as long as the scope lives. Each command opens a scope, so
/// that the code below it can log without every function taking an observer. Worker threads inherit the observer of the
/// thread that starts them.
class ObserverScope {
 public:
  explicit ObserverScope(Observer& observer);
  ObserverScope(const ObserverScope&) = delete;
  ObserverScope& operator=(const ObserverScope&) = delete;
  ~ObserverScope();

 private:
  Observer* outer_;
};

/// The calling thread's observer, or the console outside any scope.
Observer& current_observer();

/// Throws Stopped if the observer asks for a stop. It is for work that has nothing to save.
void stop_if_asked();

}  // namespace pathvg
