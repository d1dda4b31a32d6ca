#include "base/core/observer.h"

#include <fmt/format.h>

#include <utility>

#include "base/core/console.h"
#include "base/core/signals.h"

namespace pathvg {
namespace {

thread_local Observer* scoped_observer = nullptr;

}  // namespace

std::string ProgressReport::status() const {
  const auto left = static_cast<int64_t>(static_cast<double>(total - done) / rate);
  return fmt::format("{}/{}, {:.1f} {}/s, {}:{:02}:{:02} left{}{}", done, total, rate, unit, left / 3600,
                     left / 60 % 60, left % 60, note.empty() ? "" : ", ", note);
}

ObserverScope::ObserverScope(Observer& observer) : outer_(std::exchange(scoped_observer, &observer)) {}

ObserverScope::~ObserverScope() { scoped_observer = outer_; }

Observer& current_observer() { return scoped_observer != nullptr ? *scoped_observer : console(); }

void stop_if_asked() {
  if (const int signal = current_observer().stop_signal(); signal != 0) throw Stopped(signal);
}

}  // namespace pathvg
