#include "commands.h"

int main(int argc, char** argv) {
  const pathvg::Command command = pathvg::convert_command();
  return pathvg::run_program({"jsonl2pth", command.summary, {command}}, argc, argv);
}
