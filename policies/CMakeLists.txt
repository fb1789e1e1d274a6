file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(zeshim_policies STATIC ${sources})
target_link_libraries(zeshim_policies PUBLIC zeshim_formats PRIVATE dep::toml)
