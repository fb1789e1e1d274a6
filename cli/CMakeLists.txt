file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)

# The HTML report carries its style and script within it.
file(READ output/page.css page_style)
file(READ output/page.js page_script)
configure_file(output/page_assets.hpp.in page_assets.hpp @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS output/page.css output/page.js)

add_executable(zeshim_cli ${sources})
set_target_properties(zeshim_cli PROPERTIES OUTPUT_NAME zeshim)
target_include_directories(zeshim_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(zeshim_cli PRIVATE zeshim_policies zeshim_log_reader dep::cli11 dep::json
  dep::level_zero dep::spirv ${CMAKE_DL_LIBS})
add_dependencies(zeshim_cli zeshim_shim)

file(RELATIVE_PATH libdir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(launch/preload.cpp
  PROPERTIES COMPILE_DEFINITIONS ZESHIM_LIBDIR_FROM_BINDIR="${libdir}")
