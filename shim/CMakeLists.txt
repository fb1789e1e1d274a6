file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.S)
add_library(zeshim_shim SHARED ${sources})
set_target_properties(zeshim_shim PROPERTIES OUTPUT_NAME zeshim
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_source_files_properties(interpose/early.cpp driver/real_dlsym.cpp
  PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
target_link_libraries(zeshim_shim PRIVATE zeshim_engine dep::level_zero ${CMAKE_DL_LIBS})
target_link_options(zeshim_shim PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:-Bsymbolic,--exclude-libs,ALL,--gc-sections,--as-needed,-z,nodelete,--entry=zeshim_worker_entry)

# A shared libstdc++ would be loaded before the application's own, which may be newer.
# Sanitizers need the shared one.
if(NOT ZESHIM_SANITIZE)
  target_link_options(zeshim_shim PRIVATE -static-libstdc++ -static-libgcc LINKER:-z,defs)
endif()
