# Finds what scripts/setup has unpacked.

if(DEFINED ENV{ZESHIM_STACKS})
  set(default_stacks $ENV{ZESHIM_STACKS})
elseif(NOT "$ENV{XDG_CACHE_HOME}" STREQUAL "")
  set(default_stacks $ENV{XDG_CACHE_HOME}/zeshim-stacks)
else()
  set(default_stacks $ENV{HOME}/.cache/zeshim-stacks)
endif()
set(ZESHIM_STACKS ${default_stacks} CACHE PATH "Where scripts/setup unpacks stacks and tools")

# The system's ocloc comes first: every driver can read the SPIR-V of the oldest compiler.
find_program(ZESHIM_SYSTEM_OCLOC ocloc)
file(GLOB current_ocloc ${ZESHIM_STACKS}/current/usr/bin/ocloc-*)
if(current_ocloc)
  set(lib ${ZESHIM_STACKS}/current/usr/lib/x86_64-linux-gnu)
  set(ZESHIM_CURRENT_OCLOC ${lib}/ld-linux-x86-64.so.2 --library-path ${lib} ${current_ocloc})
endif()
if(ZESHIM_SYSTEM_OCLOC)
  set(ZESHIM_OCLOC ${ZESHIM_SYSTEM_OCLOC})
else()
  set(ZESHIM_OCLOC ${ZESHIM_CURRENT_OCLOC})
endif()
