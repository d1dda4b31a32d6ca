cmake_minimum_required(VERSION 3.25)
project(pathvg VERSION 0.1.0 LANGUAGES C CXX)

option(PATHVG_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(PATHVG_BUILD_PYTHON "Build the Python package, which needs Python 3.11 and nanobind" OFF)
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

# A room may include only the rooms before it, which tests/project checks.

# The tiers base and data do without LibTorch.
pathvg_room(base/core PUBLIC fmt::fmt nlohmann_json::nlohmann_json pugixml::pugixml Threads::Threads
  PRIVATE indicators::indicators spdlog::spdlog OpenSSL::Crypto)
pathvg_room(base/geometry PUBLIC opencv_core PRIVATE opencv_imgproc GEOS::geos_c)
pathvg_room(base/net PRIVATE CURL::libcurl LibArchive::LibArchive)
pathvg_room(base/text PRIVATE utf8proc::utf8proc)
pathvg_room(base/image PUBLIC TIFF::TIFF PRIVATE opencv_imgcodecs JPEG::JPEG)
pathvg_room(base/output)

pathvg_room(data/regions)
pathvg_room(data/slide PRIVATE pathvg_openslide)
pathvg_room(data/objects PRIVATE pathvg_parquet)
pathvg_room(data/splits)
pathvg_room(data/labels)
pathvg_room(data/importers PRIVATE pathvg_parquet yaml-cpp::yaml-cpp)
pathvg_room(data/metrics)
pathvg_room(data/synth)

pathvg_room(ml/tensors PUBLIC pathvg_torch)
pathvg_room(ml/device PRIVATE ${CMAKE_DL_LIBS})
pathvg_room(ml/dist PRIVATE pathvg_c10d)
pathvg_room(ml/nn)
pathvg_room(ml/encoders)
pathvg_room(ml/pipeline)
pathvg_room(ml/tiles PRIVATE HighFive::HighFive)
pathvg_room(ml/train)

pathvg_room(grounding/models)
pathvg_room(grounding/outlining)
pathvg_room(grounding/compat)
pathvg_room(grounding/infer)
pathvg_room(grounding/task)

pathvg_room(apps/search)
pathvg_room(apps/reports)
pathvg_room(apps/ask)
pathvg_room(apps/viewing)
pathvg_room(apps/review PRIVATE pathvg_httplib OpenSSL::Crypto)
pathvg_room(apps/experiments)
pathvg_room(apps/bench)

pathvg_room(commands)

pathvg_embed_web_files(pathvg_output pages)
pathvg_embed_web_files(pathvg_review review)
pathvg_optimize_lightly(pathvg_review pathvg_experiments pathvg_ask pathvg_output pathvg_commands)
# These two files rely on LibTorch in ways that the compiler cannot check, so each is compiled by itself.
set_source_files_properties(src/ml/device/onednn.cpp src/ml/dist/gloo_backend.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(src/ml/dist/gloo_backend.cpp PROPERTIES
  COMPILE_OPTIONS -isystem${PROJECT_SOURCE_DIR}/src/ml/dist/gloo_declarations)
target_compile_definitions(pathvg_core PRIVATE PATHVG_VERSION="${PROJECT_VERSION}")

add_subdirectory(tools)
include(cmake/install.cmake)
if(PATHVG_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(PATHVG_BUILD_FUZZERS OR PATHVG_BUILD_TESTS)
  add_subdirectory(tests/fuzz)
endif()
if(PATHVG_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  pathvg_configure(locate)
endif()
