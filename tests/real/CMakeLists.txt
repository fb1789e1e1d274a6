zeshim_add_test(real_tests LABELS real
  SOURCES rig.cpp cache_test.cpp interposition_test.cpp launch_test.cpp modules_test.cpp
    provenance_test.cpp rebuild_test.cpp sycl_test.cpp worker_test.cpp
  DEPENDS zeshim_cli test_kernels
    client_linked client_rpath client_dlopen client_plugin client_sycl)
