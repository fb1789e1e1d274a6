add_library(real_test_support STATIC rig.cpp)
target_link_libraries(real_test_support PUBLIC zeshim_test_support Catch2::Catch2)
target_compile_options(real_test_support PRIVATE $<$<CONFIG:Release>:-O0>)

zeshim_add_test(real_tests LABELS real
  SOURCES cache_test.cpp inputs_test.cpp interposition_test.cpp launch_test.cpp
    listing.cpp machine_code_test.cpp modules_test.cpp pocl_test.cpp private_memory_test.cpp
    provenance_test.cpp rebuild_test.cpp results_test.cpp
    same_results_test.cpp sycl_test.cpp variables_test.cpp worker_test.cpp
  LIBRARIES real_test_support
  DEFINITIONS KERNEL_SOURCES="${PROJECT_SOURCE_DIR}/tests/kernels"
  DEPENDS zeshim_cli test_kernels cpu_driver wrapper_driver
    client_linked client_rpath client_dlopen client_plugin client_sycl clients_of_opencl)
