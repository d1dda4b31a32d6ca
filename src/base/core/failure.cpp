#include "base/core/failure.h"

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/signals.h"

namespace pathvg {

Failure Failure::of(const std::exception& error) {
  if (const auto* stopped = dynamic_cast<const Stopped*>(&error)) return {128 + stopped->signal(), error.what()};
  return {dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1, plain_message(error)};
}

void Failure::raise() const {
  if (status > 128) throw Stopped(status - 128);
  if (status == 2) throw InputError(message);
  throw Error(message);
}

int Failure::report() const {
  current_observer().on_log(log_level(), message);
  return status;
}

}  // namespace pathvg
