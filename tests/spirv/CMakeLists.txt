add_library(spirv_test_support STATIC generator.cpp modules.cpp)
target_link_libraries(spirv_test_support PUBLIC zeshim_formats zeshim_test_support Catch2::Catch2)

zeshim_add_test(spirv_tests LABELS parser
  SOURCES reader_test.cpp edit_test.cpp private_to_slm_test.cpp damage_test.cpp variables_test.cpp
  LIBRARIES spirv_test_support)

zeshim_add_spirv(spirv_kernels SOURCES attention.cl)

find_package(OpenCL QUIET)
add_custom_target(spirv_programs ALL)
if(OpenCL_FOUND)
  add_executable(spirv_execute execute.cpp)
  target_link_libraries(spirv_execute PRIVATE OpenCL::OpenCL)
  add_dependencies(spirv_programs spirv_execute)
endif()

# One module for each kernel, as the linked program would hand them to the driver.
if(EXISTS ${ZESHIM_STACKS}/sycl/bin/icpx)
  set(modules ${PROJECT_BINARY_DIR}/kernels/sycl_modules)
  add_custom_command(OUTPUT sycl_modules_program DEPENDS sycl_modules.cpp
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${modules}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${modules}
    COMMAND ${ZESHIM_STACKS}/sycl/bin/icpx -fsycl -O2
      -fsycl-device-code-split=per_kernel -save-offload-code=${modules}
      ${CMAKE_CURRENT_SOURCE_DIR}/sycl_modules.cpp -o sycl_modules_program
    VERBATIM)
  add_custom_target(spirv_sycl_modules DEPENDS sycl_modules_program)
  add_dependencies(spirv_programs spirv_sycl_modules)
endif()

zeshim_add_test(spirv_real_tests LABELS real
  SOURCES compilers_test.cpp cooperation_test.cpp execution_test.cpp shim_test.cpp
  LIBRARIES spirv_test_support
  DEPENDS spirv_kernels spirv_programs client_linked zeshim_shim)
