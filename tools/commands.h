#pragma once

#include <vector>

#include "command_line.h"

namespace pathvg {

// The commands of the programs. Each resolves its settings, calls the typed function in api/, and prints its result.

/// train, eval, compare, predict, search, embed, score, info, export and bench.
std::vector<Command> model_commands();
/// report train, report write, ask, viewing and review.
std::vector<Command> slide_commands();
/// check, import, knowledge, fetch and synth.
std::vector<Command> data_commands();
/// The one command of jsonl2pth.
Command convert_command();

/// Ends a command whose results have been printed with status 2, if any of its slides had an error.
void refuse_failed_slides(const std::vector<std::string>& errors, size_t slides);

}  // namespace pathvg
