# Every library is looked for before any is reported, so that one message names all that are missing.
set(missing_libraries)

# `label` is the library's name on conda-forge, with the version that pathvg needs. The rest goes to find_package.
macro(pathvg_find label package)
  find_package(${package} ${ARGN} QUIET)
  if(NOT ${package}_FOUND)
    list(APPEND missing_libraries "${label}")
  endif()
endmacro()

if(PATHVG_BUILD_PYTHON)
  pathvg_find("python>=3.11, with its headers" Python 3.11 COMPONENTS Interpreter Development.Module)
  if(Python_FOUND)
    # The module must use the LibTorch of this Python's torch. PyTorch's wheel holds its own. In a conda environment,
    # torch only links to the one in the prefix, where the other libraries are too.
    if(NOT IS_SYMLINK ${Python_SITEARCH}/torch/share/cmake)
      list(PREPEND CMAKE_PREFIX_PATH ${Python_SITEARCH}/torch)
    endif()
    execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print(sys.prefix, sys.base_prefix, sep=';', end='')"
      OUTPUT_VARIABLE python_prefixes)
    list(APPEND CMAKE_PREFIX_PATH ${python_prefixes} ${Python_SITEARCH})
    pathvg_find("nanobind>=2.4" nanobind 2.4 CONFIG)
  endif()
endif()
pathvg_find(fmt fmt CONFIG)
pathvg_find(spdlog spdlog CONFIG)
pathvg_find("nlohmann_json>=3.11" nlohmann_json 3.11 CONFIG)
pathvg_find(indicators indicators CONFIG)
pathvg_find(libutf8proc utf8proc CONFIG)
pathvg_find(cli11 CLI11 CONFIG)
pathvg_find(libcurl CURL)
pathvg_find(openssl OpenSSL COMPONENTS Crypto)
pathvg_find(pugixml pugixml CONFIG)
pathvg_find("yaml-cpp>=0.8" yaml-cpp 0.8 CONFIG)
pathvg_find("highfive>=3, with hdf5" HighFive 3 CONFIG)
pathvg_find(libjpeg-turbo JPEG)
pathvg_find(libtiff TIFF)
pathvg_find(libarchive LibArchive)
# OpenSlide has no CMake package, and its pkg-config file needs those of all its own dependencies.
find_path(OPENSLIDE_INCLUDE_DIR openslide.h PATH_SUFFIXES openslide)
find_library(OPENSLIDE_LIBRARY openslide)
if(NOT OPENSLIDE_INCLUDE_DIR OR NOT OPENSLIDE_LIBRARY)
  list(APPEND missing_libraries openslide)
endif()
pathvg_find("libopencv>=4.11" OpenCV 4.11 COMPONENTS core imgproc imgcodecs)
pathvg_find("a C++ compiler with OpenMP" OpenMP COMPONENTS CXX)
find_package(Threads REQUIRED)
# pathvg has no CUDA code of its own. This only keeps LibTorch's package from probing for a GPU, and limits nothing.
set(TORCH_CUDA_ARCH_LIST 8.0)
pathvg_find("libtorch>=2.10, or PyTorch of that version" Torch 2.10)
if(missing_libraries)
  list(JOIN missing_libraries "\n  " missing_lines)
  message(FATAL_ERROR "pathvg cannot be built without these, which were not found:\n  ${missing_lines}\n"
    "The names are conda-forge's, and pathvg's environment.yml installs them all. If they are installed already, put "
    "their folder in CMAKE_PREFIX_PATH.")
endif()
if(Torch_VERSION VERSION_GREATER_EQUAL 2.12)
  message(WARNING "pathvg is tested with LibTorch 2.10 and 2.11, and this is ${Torch_VERSION}. Run the tests.")
endif()

add_library(pathvg_openslide INTERFACE)
target_include_directories(pathvg_openslide SYSTEM INTERFACE ${OPENSLIDE_INCLUDE_DIR})
target_link_libraries(pathvg_openslide INTERFACE ${OPENSLIDE_LIBRARY})

add_library(pathvg_parquet INTERFACE)
if(PATHVG_WITH_PARQUET)
  find_package(Parquet CONFIG QUIET)
endif()
if(PATHVG_WITH_PARQUET AND Parquet_FOUND)
  target_link_libraries(pathvg_parquet INTERFACE Parquet::parquet_shared)
  target_compile_definitions(pathvg_parquet INTERFACE PATHVG_WITH_PARQUET)
else()
  message(NOTICE "Building without Apache Arrow, so pathvg will not read parquet files")
endif()

add_library(pathvg_torch INTERFACE)
# Without OpenMP, at::parallel_for is serial.
target_link_libraries(pathvg_torch INTERFACE ${TORCH_LIBRARIES} OpenMP::OpenMP_CXX Threads::Threads)

add_library(pathvg_c10d INTERFACE)
target_compile_definitions(pathvg_c10d INTERFACE USE_DISTRIBUTED USE_C10D_GLOO)
if(TARGET torch_cuda)
  # The pip wheel keeps NCCL in a package beside its own.
  find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${TORCH_INSTALL_PREFIX}/../nvidia/nccl/include REQUIRED)
  target_include_directories(pathvg_c10d SYSTEM INTERFACE ${NCCL_INCLUDE_DIR})
  target_compile_definitions(pathvg_c10d INTERFACE USE_C10D_NCCL)
endif()
