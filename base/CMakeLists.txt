file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.S)
add_library(zeshim_base STATIC ${sources})
target_link_libraries(zeshim_base PUBLIC dep::fmt Threads::Threads ${CMAKE_DL_LIBS}
  PRIVATE dep::iberty dep::xxhash)
set_source_files_properties(format.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(process/keeper.cpp
  PROPERTIES COMPILE_OPTIONS -fno-sanitize=all SKIP_UNITY_BUILD_INCLUSION ON)
