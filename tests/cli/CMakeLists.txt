add_library(cli_test_support STATIC logs.cpp)
target_link_libraries(cli_test_support PUBLIC zeshim_test_support zeshim_formats)
target_compile_options(cli_test_support PRIVATE $<$<CONFIG:Release>:-O0>)

add_executable(signal_counter signal_counter.cpp)

zeshim_add_test(cli_tests LABELS cli
  SOURCES advice_test.cpp baseline_test.cpp compare_test.cpp flags_test.cpp formats_test.cpp gaps_test.cpp input_test.cpp
    pressure_test.cpp report_test.cpp run_test.cpp signals_test.cpp
  LIBRARIES cli_test_support
  DEPENDS zeshim_cli signal_counter zeshim_fake_app client_linked test_kernels)
