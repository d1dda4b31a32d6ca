cmake_minimum_required(VERSION 3.25)
project(pathvg_example LANGUAGES CXX)

if(NOT TARGET pathvg::pathvg)
  find_package(pathvg REQUIRED)
endif()
add_executable(locate locate.cpp)
target_link_libraries(locate PRIVATE pathvg::pathvg)
