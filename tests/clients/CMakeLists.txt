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

if(NOT ZESHIM_SANITIZE)
  add_executable(client_tsan)
  target_link_libraries(client_tsan PRIVATE client_linked_main -fsanitize=thread)
  add_dependencies(client_linked client_tsan)
endif()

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
# icpx_output(FILE INPUT OPTION...)
function(icpx_output file input)
  cmake_path(ABSOLUTE_PATH input)
  set(output ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${file})
  add_custom_command(OUTPUT ${output} DEPENDS ${input}
    COMMAND ${CMAKE_COMMAND} -E env "PATH=${tools}:$ENV{PATH}"
      ${icpx} -fsycl -O2 -Wall -Werror ${ARGN} ${input} -o ${output}
    VERBATIM)
  set(sycl_programs ${sycl_programs} ${output} PARENT_SCOPE)
endfunction()

if(EXISTS ${icpx})
  set(object ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/sycl.o)
  icpx_output(sycl.o sycl.cpp -c -fPIC)
  icpx_output(sycl_client ${object} -fsycl-device-code-split=per_kernel)
  icpx_output(sycl_one_module_client ${object})
  icpx_output(sycl_compressed_library ${object} -shared --offload-compress)
  icpx_output(sycl_lines_client sycl_lines.cpp -g)
  foreach(name IN ITEMS esimd sycl_results)
    icpx_output(${name}_client ${name}.cpp -fsycl-device-code-split=per_kernel)
  endforeach()
  if(ZESHIM_CURRENT_OCLOC)
    list(JOIN ZESHIM_CURRENT_OCLOC "' '" ocloc)
    file(GENERATE OUTPUT ${tools}/ocloc CONTENT "#!/bin/sh\nexec '${ocloc}' \"$@\" -q\n"
      FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
    icpx_output(sycl_archive_client sycl.cpp -fsycl-targets=spir64_gen -Xs "-device pvc,bmg")
  endif()
endif()
add_custom_target(client_sycl ALL DEPENDS ${sycl_programs})
