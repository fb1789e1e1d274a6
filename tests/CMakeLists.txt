include(${PROJECT_SOURCE_DIR}/cmake/Testing.cmake)

find_package(Catch2 3.3 REQUIRED HINTS ${ZESHIM_STACKS}/catch2/usr ${ZESHIM_STACKS}/catch2)
include(${Catch2_DIR}/Catch.cmake)

if(ZESHIM_UNITY_TESTS)
  set(CMAKE_UNITY_BUILD ON)
endif()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
