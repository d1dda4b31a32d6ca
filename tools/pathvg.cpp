#include <algorithm>

#include "commands.h"
#include "pathvg/infer/process.h"

int main(int argc, char** argv) {
  pathvg::tune_process();
  pathvg::Program program{"pathvg", "Finds the region of a pathology image that a sentence describes.",
                          pathvg::model_commands()};
  std::ranges::move(pathvg::slide_commands(), std::back_inserter(program.commands));
  std::ranges::move(pathvg::data_commands(), std::back_inserter(program.commands));
  return pathvg::run_program(program, argc, argv);
}
