# The library implements LibTorch's private interfaces for CUDA, so it needs this version, and a build without CUDA.
if(TARGET torch_cuda OR Torch_VERSION VERSION_GREATER_EQUAL 2.11)
  message(NOTICE "The tests on simulated GPUs are left out, since they need the CPU-only LibTorch 2.10")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS library/*.cpp)
add_library(simulated_gpu MODULE ${sources})
target_include_directories(simulated_gpu PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(simulated_gpu PRIVATE pathvg_torch pathvg_c10d nlohmann_json::nlohmann_json)
pathvg_configure(simulated_gpu)
pathvg_optimize_lightly(simulated_gpu)
# GCC is mistaken about LibTorch's Future, in a warning that clang-tidy does not know.
target_compile_options(simulated_gpu PRIVATE -Wno-unknown-warning-option -Wno-maybe-uninitialized)

add_executable(gpu_mistakes mistakes.cpp)
target_link_libraries(gpu_mistakes PRIVATE pathvg_torch)
pathvg_test_target(gpu_mistakes)

pathvg_tests(simulated_gpu_tests FOLDERS tests LINK pathvg_tensors)
target_compile_definitions(simulated_gpu_tests PRIVATE SIMULATED_GPU_LIBRARY="$<TARGET_FILE:simulated_gpu>")
add_dependencies(simulated_gpu_tests simulated_gpu gpu_mistakes pathvg_with_toy_backbone model_tests)
