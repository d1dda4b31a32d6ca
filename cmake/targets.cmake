# Warnings, and a unity build: LibTorch's headers cost far more to compile than the code that uses them.
function(pathvg_configure target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow)
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ON
    UNITY_BUILD_BATCH_SIZE 0
    POSITION_INDEPENDENT_CODE ON
    COMPILE_WARNING_AS_ERROR ${PATHVG_WARNINGS_AS_ERRORS})
endfunction()

# For code that only joins other code together: it compiles much faster this way, and runs no slower.
function(pathvg_optimize_lightly)
  foreach(target ${ARGN})
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  endforeach()
endfunction()

# Sets where an installed target looks for its libraries, and builds it with the same list. CMake would otherwise pad the
# built file's list with empty entries, and each of those makes the loader search the working folder.
function(pathvg_find_libraries_in target)
  set(folders ${ARGN} ${TORCH_INSTALL_PREFIX}/lib ${CMAKE_BUILD_RPATH})
  set_target_properties(${target} PROPERTIES
    INSTALL_RPATH "${folders}" INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
endfunction()

# The library pathvg_ROOM from src/TIER/ROOM, which links to all the rooms before it. PUBLIC and PRIVATE name outside
# libraries.
function(pathvg_room folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE")
  cmake_path(GET folder FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${folder}/*.cpp)
  add_library(pathvg_${name} STATIC ${sources})
  target_include_directories(pathvg_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_compile_features(pathvg_${name} PUBLIC cxx_std_20)
  target_link_libraries(pathvg_${name} PUBLIC ${pathvg_latest_room} ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  pathvg_configure(pathvg_${name})
  set(pathvg_latest_room pathvg_${name} PARENT_SCOPE)
endfunction()

# Writes FOLDER_files.inc, which lists the name and the unchanged contents of each file in web/FOLDER as C++ strings.
function(pathvg_embed_web_files target folder)
  file(GLOB paths CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/${folder}/*.*)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})
  set(entries "")
  foreach(path ${paths})
    cmake_path(GET path FILENAME name)
    file(READ ${path} contents)
    string(APPEND entries "{\"${name}\", R\"web_file(${contents})web_file\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT generated/${folder}_files.inc CONTENT "@entries@" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
endfunction()
