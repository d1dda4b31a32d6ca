find_package(fmt CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)
find_package(indicators CONFIG REQUIRED)
find_package(utf8proc CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(TIFF REQUIRED)
find_package(LibArchive REQUIRED)
# OpenSlide has no CMake package, and its pkg-config file needs those of all its own dependencies.
find_path(OPENSLIDE_INCLUDE_DIR openslide.h PATH_SUFFIXES openslide REQUIRED)
find_library(OPENSLIDE_LIBRARY openslide REQUIRED)
find_package(OpenCV 4 REQUIRED COMPONENTS core imgproc imgcodecs)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
# pathvg has no CUDA code of its own. This only keeps LibTorch's package from probing for a GPU, and limits nothing.
set(TORCH_CUDA_ARCH_LIST 8.0)
find_package(Torch 2.10 REQUIRED)

add_library(pathvg_openslide INTERFACE)
target_include_directories(pathvg_openslide SYSTEM INTERFACE ${OPENSLIDE_INCLUDE_DIR})
target_link_libraries(pathvg_openslide INTERFACE ${OPENSLIDE_LIBRARY})

add_library(pathvg_torch INTERFACE)
# Without OpenMP, at::parallel_for is serial.
target_link_libraries(pathvg_torch INTERFACE ${TORCH_LIBRARIES} OpenMP::OpenMP_CXX Threads::Threads)

add_library(pathvg_c10d INTERFACE)
target_compile_definitions(pathvg_c10d INTERFACE USE_DISTRIBUTED USE_C10D_GLOO)
target_include_directories(pathvg_c10d SYSTEM INTERFACE ${PROJECT_SOURCE_DIR}/src/dist/gloo_declarations)
if(TARGET torch_cuda)
  # The pip wheel keeps NCCL in a package beside its own.
  find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${TORCH_INSTALL_PREFIX}/../nvidia/nccl/include REQUIRED)
  target_include_directories(pathvg_c10d SYSTEM INTERFACE ${NCCL_INCLUDE_DIR})
  target_compile_definitions(pathvg_c10d INTERFACE USE_C10D_NCCL)
endif()
