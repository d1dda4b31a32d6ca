include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The stable API as one shared library, so that a program that uses it needs none of the dependencies' headers.
add_library(pathvg_library SHARED $<TARGET_OBJECTS:pathvg_infer> $<TARGET_OBJECTS:pathvg_core>)
add_library(pathvg::pathvg ALIAS pathvg_library)
target_link_libraries(pathvg_library PRIVATE pathvg_infer)
target_compile_features(pathvg_library PUBLIC cxx_std_20)
target_sources(pathvg_library PUBLIC FILE_SET HEADERS BASE_DIRS include FILES
  include/pathvg/core/box.h include/pathvg/core/error.h include/pathvg/core/image_view.h include/pathvg/core/version.h
  include/pathvg/infer/prediction.h include/pathvg/infer/predictor.h include/pathvg/infer/process.h)
set_target_properties(pathvg_library PROPERTIES
  OUTPUT_NAME pathvg EXPORT_NAME pathvg VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

foreach(target pathvg_library pathvg jsonl2pth)
  pathvg_find_libraries_in(${target} "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
endforeach()
install(TARGETS pathvg jsonl2pth)
install(TARGETS pathvg_library EXPORT pathvg FILE_SET HEADERS)

# The programs look for configs and models in ../share, also in the build folder.
install(DIRECTORY configs examples models DESTINATION share/pathvg)
install(FILES LICENSE DESTINATION share/pathvg)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/pathvg)
foreach(folder configs models)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/pathvg/${folder} SYMBOLIC)
endforeach()

install(EXPORT pathvg NAMESPACE pathvg:: FILE pathvgConfig.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/pathvg)
write_basic_package_version_file(pathvgConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/pathvgConfigVersion.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/pathvg)
