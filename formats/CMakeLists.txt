file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
set(reader_sources ${sources})
list(FILTER reader_sources INCLUDE REGEX "/log/reader[^/]*$")
list(FILTER sources EXCLUDE REGEX "/formats/(log/reader|offline/)[^/]*$")
file(GLOB offline_sources CONFIGURE_DEPENDS offline/*.cpp)

add_library(zeshim_formats STATIC ${sources})
target_link_libraries(zeshim_formats
  PUBLIC zeshim_base dep::spirv
  PRIVATE dep::json dep::yaml)

# Apart, because simdjson is a shared library and the shim only writes logs.
if(reader_sources)
  add_library(zeshim_log_reader STATIC ${reader_sources})
  target_link_libraries(zeshim_log_reader PUBLIC zeshim_formats PRIVATE simdjson::simdjson)
endif()

# The same for libdw and libzstd.
add_library(zeshim_offline STATIC ${offline_sources})
target_link_libraries(zeshim_offline PUBLIC zeshim_formats PRIVATE dep::dw dep::elf dep::zstd)
