find_package(GTest CONFIG REQUIRED)
find_path(HTTPLIB_INCLUDE_DIR httplib.h REQUIRED)
include(GoogleTest)

# Unoptimised, since the time goes to the library that they call and to compiling them.
function(pathvg_test_target target)
  pathvg_configure(${target})
  target_compile_options(${target} PRIVATE -O0)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(pathvg_test_support STATIC ${support_sources})
target_link_libraries(pathvg_test_support PUBLIC pathvg_core GTest::gmock GTest::gtest)
target_include_directories(pathvg_test_support SYSTEM PUBLIC ${HTTPLIB_INCLUDE_DIR})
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

pathvg_tests(plain_tests FOLDERS core text project LINK pathvg_text)
pathvg_tests(network_tests FOLDERS network LINK Threads::Threads)
pathvg_tests(data_tests FOLDERS io data eval LINK pathvg_eval opencv_imgcodecs)
pathvg_tests(model_tests FOLDERS nn models train bench LINK pathvg_bench)
pathvg_tests(program_tests FOLDERS app dist LINK pathvg_infer)
if(TARGET torch_cuda)
  target_compile_definitions(model_tests PRIVATE PATHVG_CUDA_BUILD)
endif()

add_executable(oracle_probe oracles/probe.cpp)
target_link_libraries(oracle_probe PRIVATE pathvg_models)
pathvg_test_target(oracle_probe)
