# The three OpenCV modules in the archive that scripts/offline.sh packs.
get_filename_component(packed_prefix ${CMAKE_CURRENT_LIST_DIR}/../../.. ABSOLUTE)
foreach(module core imgproc imgcodecs)
  add_library(opencv_${module} SHARED IMPORTED)
  set_target_properties(opencv_${module} PROPERTIES
    IMPORTED_LOCATION ${packed_prefix}/lib/libopencv_${module}.so
    INTERFACE_INCLUDE_DIRECTORIES ${packed_prefix}/include/opencv4)
endforeach()
