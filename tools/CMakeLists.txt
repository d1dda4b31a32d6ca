# This library does not use LibTorch, so that CLI11's headers and LibTorch's never meet in one file.
add_library(pathvg_command_line STATIC command_line.cpp)
target_link_libraries(pathvg_command_line PUBLIC pathvg_core PRIVATE CLI11::CLI11)
target_include_directories(pathvg_command_line PUBLIC .)
pathvg_configure(pathvg_command_line)

pathvg_optimize_lightly(pathvg_command_line)

foreach(program pathvg jsonl2pth)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE pathvg_command_line pathvg_commands)
  pathvg_configure(${program})
endforeach()
