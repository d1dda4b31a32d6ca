#pragma once

#include "commands/command.h"

namespace pathvg::commands {

// Each file here has a command: its settings, the call that does its work, and what it prints and returns.
Command search_command();
Command review_command();
Command score_command();
Command embed_command();
Command ask_command();
Command viewing_command();
Command import_command();
Command check_command();
Command knowledge_command();
Command synth_command();
Command teach_command();
Command train_command();
Command eval_command();
Command compare_command();
Command predict_command();
Command info_command();
Command export_command();
Command report_train_command();
Command report_write_command();
Command fetch_refpath_command();
Command fetch_weights_command();
Command bench_command();
Command jsonl2pth_command();

/// The commands of the pathvg program, by what a user wants to do.
std::vector<CommandGroup> command_groups();

/// One of those, or jsonl2pth.
Command command_named(const std::string& name);

}  // namespace pathvg::commands
