#include "command_line.h"
#include "pathvg/api/commands.h"

int main(int argc, char** argv) {
  using namespace pathvg;
  const std::string summary = "Convert JSONL annotations to a .pth split";
  return run_program({"jsonl2pth", summary, {command<ConvertSettings>("", summary, run_convert)}}, argc, argv);
}
