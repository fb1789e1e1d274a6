# The fake driver, with kernels that run on the CPU OpenCL runtime.
find_package(OpenCL QUIET)
add_custom_target(cpu_driver ALL)
if(OpenCL_FOUND)
  add_library(zeshim_cpu_driver MODULE calls.cpp cpu_executor.cpp opencl.cpp variables.cpp)
  target_link_libraries(zeshim_cpu_driver PRIVATE zeshim_fake_objects OpenCL::OpenCL Threads::Threads)
  target_link_options(zeshim_cpu_driver PRIVATE LINKER:-Bsymbolic LINKER:-z,nodelete
    LINKER:--version-script=${PROJECT_BINARY_DIR}/tests/fake_driver/exports.map)
  add_dependencies(cpu_driver zeshim_cpu_driver)
endif()
