# The package is laid out in the build folder as it is when installed, with links to its sources. `./run python` uses it
# from there.
set(package ${PROJECT_BINARY_DIR}/python/pathvg)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
# The domain keeps the translation of C++ exceptions from reaching other nanobind modules in the process.
nanobind_add_module(pathvg_python NB_STATIC NB_DOMAIN pathvg NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(pathvg_python PRIVATE pathvg_commands)
# The rooms' symbols stay private, so that a libpathvg of another version in the process cannot take their place.
target_link_options(pathvg_python PRIVATE LINKER:--exclude-libs,ALL)
pathvg_configure(pathvg_python)
set_target_properties(pathvg_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
pathvg_find_libraries_in(pathvg_python)

set(bundled ${PROJECT_SOURCE_DIR}/configs ${PROJECT_SOURCE_DIR}/models)
file(GLOB modules CONFIGURE_DEPENDS pathvg/*.py pathvg/*.pyi pathvg/py.typed)
file(WRITE ${package}/libtorch_version.txt ${Torch_VERSION})
foreach(source ${modules} ${bundled})
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  set(destination pathvg)
else()
  set(destination ${CMAKE_INSTALL_LIBDIR}/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages/pathvg)
endif()
install(TARGETS pathvg_python LIBRARY DESTINATION ${destination} COMPONENT python)
install(FILES ${modules} ${package}/libtorch_version.txt DESTINATION ${destination} COMPONENT python)
install(DIRECTORY ${bundled} DESTINATION ${destination} COMPONENT python)
if(SKBUILD)
  # A wheel also brings the programs, which work on several GPUs needs.
  install(TARGETS pathvg jsonl2pth RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
  install(DIRECTORY ${bundled} DESTINATION ${SKBUILD_DATA_DIR}/share/pathvg COMPONENT python)
endif()
