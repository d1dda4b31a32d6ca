#pragma once

#include <fmt/format.h>

#include <utility>

#include "base/core/observer.h"

namespace pathvg {

template <class... Args>
void log_debug(fmt::format_string<Args...> message, Args&&... args) {
  current_observer().on_log(LogLevel::debug, fmt::format(message, std::forward<Args>(args)...));
}

template <class... Args>
void log_info(fmt::format_string<Args...> message, Args&&... args) {
  current_observer().on_log(LogLevel::info, fmt::format(message, std::forward<Args>(args)...));
}

template <class... Args>
void log_warning(fmt::format_string<Args...> message, Args&&... args) {
  current_observer().on_log(LogLevel::warning, fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace pathvg
