find_library(ZESHIM_LOADER ze_loader REQUIRED)

add_library(client_steps STATIC api.cpp own_memory.cpp session.cpp steps.cpp)
target_link_libraries(client_steps PUBLIC dep::level_zero Threads::Threads)

add_library(client_linked_main OBJECT linked.cpp)
target_link_libraries(client_linked_main PUBLIC client_steps ${ZESHIM_LOADER})
# The loader at build time may lack the newer launch calls.
target_link_options(client_linked_main INTERFACE
  LINKER:-z,lazy,--export-dynamic,--unresolved-symbols=ignore-all)

add_executable(client_linked)
target_link_libraries(client_linked PRIVATE client_linked_main)

# A copy of it finds its libraries in the folder "own" beside it.
add_executable(client_rpath)
target_link_libraries(client_rpath PRIVATE client_linked_main)
set_target_properties(client_rpath PROPERTIES BUILD_RPATH $ORIGIN/own)
target_link_options(client_rpath PRIVATE LINKER:--disable-new-dtags)

add_library(client_as_plugin MODULE)
target_link_libraries(client_as_plugin PRIVATE client_linked_main)
add_executable(client_plugin plugin_host.cpp)
target_compile_definitions(client_plugin PRIVATE PLUGIN="$<TARGET_FILE:client_as_plugin>")
target_link_libraries(client_plugin PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(client_plugin client_as_plugin)

add_executable(client_dlopen dlopen.cpp)
target_link_libraries(client_dlopen PRIVATE client_steps ${CMAKE_DL_LIBS})

find_package(OpenCL QUIET)
add_custom_target(clients_of_opencl ALL)
if(OpenCL_FOUND)
  add_executable(client_opencl opencl.cpp)
  target_link_libraries(client_opencl PRIVATE OpenCL::OpenCL)
  add_dependencies(clients_of_opencl client_opencl)
endif()

set(icpx ${ZESHIM_STACKS}/sycl/bin/icpx)
set(sycl_programs "")
# Ahead of time icpx starts ocloc, which is to be the current stack's.
set(tools ${CMAKE_CURRENT_BINARY_DIR}/tools)
function(add_sycl_client name source)
  set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name}_client)
  add_custom_command(OUTPUT ${program} DEPENDS ${source}
    COMMAND ${CMAKE_COMMAND} -E env "PATH=${tools}:$ENV{PATH}"
      ${icpx} -fsycl -O2 -Wall -Werror ${ARGN} ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${program}
    VERBATIM)
  set(sycl_programs ${sycl_programs} ${program} PARENT_SCOPE)
endfunction()

if(EXISTS ${icpx})
  foreach(name IN ITEMS sycl esimd sycl_results)
    add_sycl_client(${name} ${name}.cpp -fsycl-device-code-split=per_kernel)
  endforeach()
  add_sycl_client(sycl_one_module sycl.cpp)
  if(ZESHIM_CURRENT_OCLOC)
    list(JOIN ZESHIM_CURRENT_OCLOC "' '" ocloc)
    file(GENERATE OUTPUT ${tools}/ocloc CONTENT "#!/bin/sh\nexec '${ocloc}' \"$@\" -q\n"
      FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
    add_sycl_client(sycl_archive sycl.cpp -fsycl-targets=spir64_gen -Xs "-device pvc,bmg")
  endif()
endif()
add_custom_target(client_sycl ALL DEPENDS ${sycl_programs})
