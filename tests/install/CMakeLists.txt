zeshim_add_test(install_tests LABELS install SOURCES install_test.cpp
  DEPENDS zeshim_shim zeshim_cli zeshim_manual client_linked test_kernels
  DEFINITIONS CMAKE="${CMAKE_COMMAND}" CPACK="${CMAKE_CPACK_COMMAND}")
