#pragma once

#include <array>
#include <csignal>

#include "pathvg/core/error.h"

namespace pathvg {

inline constexpr std::array stop_signals{SIGTERM, SIGINT, SIGUSR1};

/// From now on a stop signal ends the process at once, with the status 128 + signal.
void exit_on_stop_signals();
/// From now on a stop signal is only recorded, so that work can end at a point where it can be saved.
void defer_stop_signals();
/// The stop signal recorded since defer_stop_signals(), or 0 if none has arrived.
int pending_stop_signal();

/// Thrown when work has ended cleanly on a signal. The exit status is 128 + `signal`.
class Stopped : public Error {
 public:
  explicit Stopped(int signal);
  [[nodiscard]] int signal() const { return signal_; }

 private:
  int signal_;
};

}  // namespace pathvg
