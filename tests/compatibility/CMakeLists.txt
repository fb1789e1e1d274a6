zeshim_add_test(compatibility_tests LABELS cli real SOURCES releases_test.cpp
  LIBRARIES cli_test_support dep::json
  DEPENDS zeshim_cli client_linked test_kernels zeshim_fake_app)
