#include "command_line.h"
#include "commands/commands.h"

int main(int argc, char** argv) {
  const pathvg::Command command = pathvg::commands::jsonl2pth_command();
  return pathvg::run_program({command.name, command.summary, {{"", {command}}}}, argc, argv);
}
