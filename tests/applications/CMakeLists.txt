# Programs as their users write them, on the runtimes that scripts/setup installs.
set(programs "")
set(sycl ${ZESHIM_STACKS}/sycl)
set(openmp_options -O2 -fiopenmp -fopenmp-targets=spir64)

# compile_program(FILE SOURCE NEEDED_FILE COMPILER OPTION...)
function(compile_program file source needed compiler)
  if(NOT EXISTS ${needed})
    return()
  endif()
  set(output ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${file})
  cmake_path(ABSOLUTE_PATH source)
  add_custom_command(OUTPUT ${output} DEPENDS ${source}
    COMMAND ${compiler} ${source} ${ARGN} -o ${output} VERBATIM)
  set(programs ${programs} ${output} PARENT_SCOPE)
endfunction()

compile_program(openmp_cxx programs/openmp.cpp ${sycl}/.wheels ${sycl}/bin/icpx
  -std=c++20 ${openmp_options})
compile_program(openmp_fortran programs/openmp.F90 ${ZESHIM_STACKS}/fortran/.wheels
  ${ZESHIM_STACKS}/fortran/bin/ifx ${openmp_options} -module ${CMAKE_CURRENT_BINARY_DIR})
compile_program(sycl_advised programs/advised.cpp ${sycl}/.wheels ${sycl}/bin/icpx
  -fsycl -O2 -g -fsycl-device-code-split=per_kernel)
compile_program(sycl_invoke_simd programs/invoke_simd.cpp ${sycl}/.wheels ${sycl}/bin/icpx
  -fsycl -O2 -w -fno-sycl-device-code-split-esimd -Xclang -fsycl-allow-func-ptr)
compile_program(torch_queue.so programs/torch/queue.cpp ${sycl}/.wheels ${sycl}/bin/icpx
  -fsycl -fsycl-host-only -O0 -shared -fPIC)
compile_program(onednn_attention programs/onednn.cpp ${sycl}/.wheels ${CMAKE_CXX_COMPILER}
  -std=c++17 -w -isystem ${sycl}/include -L${sycl}/lib -lsycl -ldnnl -Wl,--allow-shlib-undefined)
compile_program(profiler.so programs/profiler.cpp ${sycl}/.wheels ${CMAKE_CXX_COMPILER}
  -shared -fPIC ${sycl}/lib/libpti_view.so.0)
add_custom_target(application_programs DEPENDS ${programs})

# Only the benchmark needs this one.
set(programs "")
compile_program(openmp_regions programs/openmp.cpp ${sycl}/.wheels ${sycl}/bin/icpx
  -std=c++20 ${openmp_options} -DREGIONS=20)
add_custom_target(openmp_regions_program DEPENDS ${programs})

add_library(application_test_support STATIC application.cpp)
target_link_libraries(application_test_support PUBLIC real_test_support)
target_compile_options(application_test_support PRIVATE $<$<CONFIG:Release>:-O0>)
add_dependencies(application_test_support application_programs wrapper_driver zeshim_cli)

zeshim_add_test(application_tests LABELS applications
  SOURCES advice_test.cpp libraries_test.cpp openmp_test.cpp python_test.cpp triton_test.cpp vllm_test.cpp
  LIBRARIES application_test_support zeshim_formats
  DEPENDS client_linked client_sycl test_kernels)
