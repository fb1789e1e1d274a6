# A file in cures/ is all that it takes to add a cure to the search.
file(GLOB cures CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/cures cures/*.cpp)
list(TRANSFORM cures REPLACE "(.+)\\.cpp" "CURE(\\1)")
list(JOIN cures " " cures)
file(CONFIGURE OUTPUT cure_list.hpp CONTENT "#define ZESHIM_CURES(CURE) ${cures}\n")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(zeshim_policies STATIC ${sources})
target_include_directories(zeshim_policies PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(zeshim_policies PUBLIC zeshim_formats PRIVATE dep::toml)
