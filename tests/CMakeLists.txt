find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# Unoptimised, since the time goes to the library that they call and to compiling them.
function(pathvg_test_target target)
  pathvg_configure(${target})
  target_compile_options(${target} PRIVATE -O0)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
endfunction()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(pathvg_test_support STATIC ${support_sources})
target_link_libraries(pathvg_test_support PUBLIC pathvg_core pathvg_httplib GTest::gmock GTest::gtest)
target_compile_definitions(pathvg_test_support PRIVATE
  PATHVG_SOURCE_DIR="${PROJECT_SOURCE_DIR}" PATHVG_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
pathvg_test_target(pathvg_test_support)

# One program for the tests in FOLDERS, which are grouped by the headers that they need.
function(pathvg_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;LINK")
  list(TRANSFORM arg_FOLDERS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${arg_FOLDERS})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE pathvg_test_support GTest::gtest_main ${arg_LINK})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(${name} pathvg jsonl2pth)
  pathvg_test_target(${name})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120 NO_PRETTY_VALUES PROPERTIES TIMEOUT 900)
endfunction()

# plain_tests takes every object of the tiers that do without LibTorch, so that its link proves that they do.
pathvg_tests(plain_tests FOLDERS base/core base/geometry base/text base/image base/output data/regions data/slide data/objects
  data/metrics project LINK pathvg_synth opencv_imgcodecs opencv_imgproc)
foreach(room core geometry net text image output regions slide objects splits labels importers metrics synth)
  target_sources(plain_tests PRIVATE $<TARGET_OBJECTS:pathvg_${room}>)
endforeach()
pathvg_tests(network_tests FOLDERS base/net commands/served LINK pathvg_output LibArchive::LibArchive pathvg_parquet)
pathvg_tests(data_tests FOLDERS data/splits data/importers ml/tensors ml/pipeline grounding/compat LINK pathvg_compat)
pathvg_tests(model_tests FOLDERS ml/device ml/nn ml/train grounding/models apps/bench LINK pathvg_bench)
pathvg_tests(search_tests FOLDERS data/labels ml/encoders ml/tiles grounding/outlining apps/search
  LINK pathvg_search HighFive::HighFive)
pathvg_tests(workflow_tests FOLDERS apps/reports apps/ask apps/viewing apps/experiments LINK pathvg_experiments)
pathvg_tests(program_tests FOLDERS ml/dist commands LINK pathvg_commands)
foreach(program search_tests workflow_tests)
  target_sources(${program} PRIVATE data/slide/slide_files.cpp)
endforeach()
add_dependencies(plain_tests model_tests)  # The GPU check runs them.
if(TARGET torch_cuda)
  target_compile_definitions(model_tests PRIVATE PATHVG_CUDA_BUILD)
endif()

add_executable(oracle_probe oracles/probe.cpp)
target_link_libraries(oracle_probe PRIVATE pathvg_infer pathvg_test_support)
pathvg_test_target(oracle_probe)

add_executable(pathvg_with_toy_backbone ${PROJECT_SOURCE_DIR}/tools/pathvg.cpp extension/toy_backbone.cpp)
target_link_libraries(pathvg_with_toy_backbone PRIVATE pathvg_command_line pathvg_commands)
add_executable(toy_task extension/toy_task.cpp)
target_link_libraries(toy_task PRIVATE pathvg_command_line pathvg_train)
foreach(program pathvg_with_toy_backbone toy_task)
  pathvg_test_target(${program})
  add_dependencies(program_tests ${program})
endforeach()

add_subdirectory(simulated_gpu)

if(PATHVG_BUILD_PYTHON)
  file(GLOB python_tests CONFIGURE_DEPENDS python/test_*.py)
  foreach(file ${python_tests})
    cmake_path(GET file STEM name)
    add_test(NAME Python.${name} COMMAND Python::Interpreter -m pytest -q -p no:cacheprovider ${file})
    set_tests_properties(Python.${name} PROPERTIES TIMEOUT 900 ENVIRONMENT_MODIFICATION
      "PYTHONPATH=set:${PROJECT_BINARY_DIR}/python;PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  endforeach()
endif()
