file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.S)
list(FILTER sources EXCLUDE REGEX "/worker/main.cpp$")
add_library(zeshim_shim SHARED ${sources})
set_target_properties(zeshim_shim PROPERTIES OUTPUT_NAME zeshim
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_source_files_properties(interpose/early.cpp driver/real_dlsym.cpp
  PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
target_link_libraries(zeshim_shim PRIVATE zeshim_engine dep::level_zero ${CMAKE_DL_LIBS})
target_link_options(zeshim_shim PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:-Bsymbolic,--exclude-libs,ALL,--gc-sections,--as-needed,-z,nodelete)

# The library finds it beside itself, in the build tree as when installed.
add_executable(zeshim_worker worker/main.cpp own_work.cpp driver/api.cpp driver/backend.cpp
  driver/built_module.cpp driver/device_query.cpp driver/module_build.cpp)
set_target_properties(zeshim_worker PROPERTIES OUTPUT_NAME zeshim-worker
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/zeshim)
target_link_libraries(zeshim_worker PRIVATE zeshim_engine dep::level_zero)
target_link_options(zeshim_worker PRIVATE LINKER:--gc-sections,--as-needed)
add_dependencies(zeshim_shim zeshim_worker)

# A shared libstdc++ would be loaded before the application's own, which may be newer.
# Sanitizers need the shared one.
if(NOT ZESHIM_SANITIZE)
  target_link_options(zeshim_shim PRIVATE -static-libstdc++ -static-libgcc LINKER:-z,defs)
  target_link_options(zeshim_worker PRIVATE -static-libstdc++ -static-libgcc)
endif()
