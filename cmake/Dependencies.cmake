# Everything that goes into libzeshim.so is header-only or static, so that it needs only libc.

function(zeshim_header_library name header)
  find_path(ZESHIM_${name}_INCLUDE_DIR ${header} REQUIRED)
  add_library(dep::${name} INTERFACE IMPORTED)
  target_include_directories(dep::${name} INTERFACE ${ZESHIM_${name}_INCLUDE_DIR})
  target_compile_definitions(dep::${name} INTERFACE ${ARGN})
endfunction()

zeshim_header_library(level_zero level_zero/ze_api.h)
zeshim_header_library(spirv spirv/unified1/spirv.hpp)
zeshim_header_library(toml toml++/toml.h)
zeshim_header_library(json nlohmann/json.hpp)
zeshim_header_library(xxhash xxhash.h XXH_INLINE_ALL)
zeshim_header_library(cli11 CLI/CLI.hpp)

zeshim_header_library(fmt fmt/core.h)

function(zeshim_static_library name header)
  zeshim_header_library(${name} ${header})
  find_library(ZESHIM_${name}_ARCHIVE lib${name}.a REQUIRED)
  target_link_libraries(dep::${name} INTERFACE ${ZESHIM_${name}_ARCHIVE})
endfunction()

zeshim_static_library(yaml yaml.h)
# The C++ library has the same demangler, but holds it to names of 1,024 bytes.
zeshim_static_library(iberty libiberty/demangle.h)

# These are for the command alone.
function(zeshim_shared_library name header)
  zeshim_header_library(${name} ${header})
  find_library(ZESHIM_${name}_LIBRARY ${name} REQUIRED)
  target_link_libraries(dep::${name} INTERFACE ${ZESHIM_${name}_LIBRARY})
endfunction()

zeshim_shared_library(dw elfutils/libdw.h)
zeshim_shared_library(elf libelf.h)
zeshim_shared_library(zstd zstd.h)
find_package(simdjson REQUIRED)
find_package(Threads REQUIRED)
