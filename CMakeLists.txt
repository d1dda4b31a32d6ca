cmake_minimum_required(VERSION 3.25)
project(pathvg VERSION 0.1.0 LANGUAGES C CXX)

option(PATHVG_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(PATHVG_BUILD_FUZZERS "Build the libFuzzer targets, which need clang" OFF)
option(PATHVG_WITH_PARQUET "Read parquet files, if Apache Arrow is found" ON)
option(PATHVG_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

# The layers still lean on each other, so each links to all the others.
set(layers core net text image slide datasets metrics synth tensors device dist nn encoders pipeline grounding compat
  train infer tiles search render bench api)
foreach(layer ${layers})
  list(TRANSFORM layers PREPEND pathvg_ OUTPUT_VARIABLE others)
  list(REMOVE_ITEM others pathvg_${layer})
  pathvg_layer(${layer} PUBLIC ${others} pathvg_torch spdlog::spdlog fmt::fmt nlohmann_json::nlohmann_json opencv_core
    PRIVATE indicators::indicators CURL::libcurl LibArchive::LibArchive OpenSSL::Crypto utf8proc::utf8proc TIFF::TIFF
    opencv_imgproc opencv_imgcodecs pathvg_c10d pathvg_openslide pathvg_parquet)
endforeach()
target_compile_definitions(pathvg_core PRIVATE PATHVG_VERSION="${PROJECT_VERSION}")

add_subdirectory(tools)
include(cmake/install.cmake)
if(PATHVG_BUILD_FUZZERS OR PATHVG_BUILD_TESTS)
  add_subdirectory(tests/fuzz)
endif()
if(PATHVG_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  pathvg_configure(locate)
endif()
