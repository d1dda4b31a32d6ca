#include "base/core/signals.h"

#include <fmt/format.h>

#include <atomic>
#include <cstring>

namespace pathvg {
namespace {

std::atomic<int> noted_signal = 0;

}  // namespace

void exit_on_stop_signals() {
  for (const int signal : stop_signals) std::signal(signal, [](int caught) { std::_Exit(128 + caught); });
}

void defer_stop_signals() {
  struct sigaction action{};
  action.sa_handler = [](int signal) { noted_signal = signal; };
  action.sa_flags = SA_RESTART;
  for (const int signal : stop_signals) ::sigaction(signal, &action, nullptr);
}

int pending_stop_signal() { return noted_signal; }

Stopped::Stopped(int signal)
    : Error(fmt::format("stopped by signal {} ({})", signal, ::strsignal(signal))), signal_(signal) {}

}  // namespace pathvg
