#pragma once

#include "base/core/observer.h"

namespace pathvg {

/// The programs' observer. It writes to standard error, which leaves standard output to results, and it takes its stop
/// requests from the process's signals. On a terminal progress is a bar, and elsewhere a line every half minute.
Observer& console();

/// Hides all of the console's output but errors, as every rank but the first does.
void quieten_console();

/// The text that goes before a log line: "warning: ", "error: ", or nothing for the other levels.
const char* prefix_of(LogLevel level);

}  // namespace pathvg
