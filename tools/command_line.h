#pragma once

#include "commands/command.h"

namespace pathvg {

struct Program {
  std::string name;
  std::string summary;
  std::vector<CommandGroup> groups;  ///< A command that has the program's name is the whole program.
};

/// Parses the arguments, runs the command that they name, and returns the exit status.
int run_program(const Program& program, int argc, char** argv);

}  // namespace pathvg
