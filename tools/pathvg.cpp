#include "command_line.h"
#include "commands/commands.h"
#include "pathvg/infer/process.h"

int main(int argc, char** argv) {
  pathvg::tune_process();
  return pathvg::run_program({"pathvg", "Finds and counts what a text describes in pathology slides and images.",
                              pathvg::commands::command_groups()},
                             argc, argv);
}
