add_library(cli_test_support STATIC logs.cpp)
target_link_libraries(cli_test_support PUBLIC zeshim_test_support zeshim_formats)
target_compile_options(cli_test_support PRIVATE $<$<CONFIG:Release>:-O0>)

zeshim_add_test(cli_tests LABELS cli
  SOURCES compare_test.cpp formats_test.cpp input_test.cpp report_test.cpp run_test.cpp
  LIBRARIES cli_test_support
  DEPENDS zeshim_cli zeshim_fake_app client_linked test_kernels)
