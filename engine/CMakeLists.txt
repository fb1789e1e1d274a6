file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(zeshim_engine STATIC ${sources})
target_link_libraries(zeshim_engine PUBLIC zeshim_policies)
