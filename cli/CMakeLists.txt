file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB manual_sources CONFIGURE_DEPENDS manual/*.cpp)
list(REMOVE_ITEM sources ${manual_sources} ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp)
list(REMOVE_ITEM manual_sources ${CMAKE_CURRENT_SOURCE_DIR}/manual/main.cpp)

# The HTML report carries its style and script within it.
file(READ output/page.css page_style)
file(READ output/page.js page_script)
configure_file(output/page_assets.hpp.in page_assets.hpp @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS output/page.css output/page.js)

add_library(zeshim_commands STATIC ${sources})
set_source_files_properties(grammar.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(zeshim_commands PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(zeshim_commands PUBLIC zeshim_engine zeshim_analysis
  PRIVATE dep::cli11 dep::json dep::level_zero dep::spirv ${CMAKE_DL_LIBS})

add_executable(zeshim_cli main.cpp)
set_target_properties(zeshim_cli PROPERTIES OUTPUT_NAME zeshim)
target_link_libraries(zeshim_cli PRIVATE zeshim_commands)
add_dependencies(zeshim_cli zeshim_shim)

file(RELATIVE_PATH libdir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH datadir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR})
set_source_files_properties(process/installation.cpp PROPERTIES
  COMPILE_DEFINITIONS "ZESHIM_LIBDIR_FROM_BINDIR=\"${libdir}\";ZESHIM_DATADIR_FROM_BINDIR=\"${datadir}\"")
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/conf ${PROJECT_BINARY_DIR}/share/zeshim SYMBOLIC)

# The man page and the completions: <build>/share/NAME is share/NAME.in with the declarations.
add_library(zeshim_manual_writers STATIC ${manual_sources})
target_link_libraries(zeshim_manual_writers PUBLIC zeshim_commands)
add_executable(zeshim_write_manual manual/main.cpp)
target_link_libraries(zeshim_write_manual PRIVATE zeshim_manual_writers)

set(templates share/zeshim.1.in share/zeshim.bash.in share/_zeshim.in)
list(TRANSFORM templates REPLACE "(.*)\\.in$" "${PROJECT_BINARY_DIR}/\\1" OUTPUT_VARIABLE written)
add_custom_command(OUTPUT ${written} DEPENDS zeshim_write_manual ${templates}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/share
  COMMAND zeshim_write_manual ${CMAKE_CURRENT_SOURCE_DIR}/share ${PROJECT_BINARY_DIR}/share
  COMMENT "Writing the man page and the completions"
  VERBATIM)
add_custom_target(zeshim_manual ALL DEPENDS ${written})
# So that a tree in which only the command was built, as by the demo, can be installed.
add_dependencies(zeshim_cli zeshim_manual)
