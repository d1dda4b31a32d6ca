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

# A layer may include only the layers that it USES, which come before it. tests/project checks both.

# These layers do without LibTorch.
pathvg_layer(core PUBLIC fmt::fmt nlohmann_json::nlohmann_json pugixml::pugixml Threads::Threads
  PRIVATE indicators::indicators spdlog::spdlog OpenSSL::Crypto)
pathvg_layer(net USES core PRIVATE CURL::libcurl LibArchive::LibArchive)
pathvg_layer(text USES core PRIVATE utf8proc::utf8proc)
pathvg_layer(image USES core PUBLIC opencv_core TIFF::TIFF PRIVATE opencv_imgproc opencv_imgcodecs JPEG::JPEG)
pathvg_layer(slide USES core image PRIVATE opencv_imgproc pathvg_openslide)
pathvg_layer(datasets USES core net text image slide PRIVATE pathvg_parquet yaml-cpp::yaml-cpp)
pathvg_layer(metrics USES core text datasets)
pathvg_layer(experiments USES core datasets metrics)
pathvg_layer(reports USES core text image slide datasets metrics)
pathvg_layer(agent USES core net text image slide metrics reports)
pathvg_layer(synth USES core image slide PRIVATE opencv_imgproc)

# These layers use LibTorch.
pathvg_layer(tensors USES core PUBLIC pathvg_torch)
pathvg_layer(device USES core tensors PRIVATE ${CMAKE_DL_LIBS})
pathvg_layer(dist USES core tensors device PRIVATE pathvg_c10d)
pathvg_layer(nn USES core tensors device)
pathvg_layer(encoders USES core net text image tensors device nn)
pathvg_layer(pipeline USES core text image datasets tensors)
pathvg_layer(grounding USES core net text tensors device nn encoders pipeline)
pathvg_layer(compat USES core text datasets tensors nn encoders grounding)
pathvg_layer(infer USES core text image datasets device dist nn pipeline grounding compat)
pathvg_layer(train USES core tensors device dist nn)
pathvg_layer(tasks USES core datasets metrics device dist encoders pipeline grounding infer train)
pathvg_layer(tiles USES core slide tensors device encoders pipeline PRIVATE HighFive::HighFive)
pathvg_layer(search USES core slide datasets encoders grounding infer tiles)
pathvg_layer(reporting USES core reports tensors device dist nn train tiles)
pathvg_layer(render USES core image slide metrics reports agent pipeline infer search reporting PRIVATE opencv_imgproc)
pathvg_layer(bench USES core device nn pipeline grounding infer train tasks)
pathvg_layer(api USES core net text slide datasets metrics experiments reports agent synth tensors device dist nn encoders pipeline grounding compat infer train
  tasks tiles search reporting render bench)

pathvg_optimize_lightly(pathvg_experiments pathvg_agent pathvg_render pathvg_api)
# These two files rely on LibTorch in ways that the compiler cannot check, so each is compiled by itself.
set_source_files_properties(src/device/onednn.cpp src/dist/gloo_backend.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(src/dist/gloo_backend.cpp PROPERTIES
  COMPILE_OPTIONS -isystem${PROJECT_SOURCE_DIR}/src/dist/gloo_declarations)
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
