add_executable(tuned_app tuned_app.cpp)
target_link_libraries(tuned_app PRIVATE zeshim_fake_client)

add_library(broken_driver MODULE broken_driver.cpp)

zeshim_add_test(tools_tests LABELS cli
  SOURCES doctor_test.cpp layers_test.cpp manual_test.cpp race_report_test.cpp trace_test.cpp
    tune_test.cpp
  LIBRARIES zeshim_commands zeshim_fake_client zeshim_manual_writers
  DEPENDS zeshim_cli zeshim_manual tuned_app broken_driver zeshim_fake_app)

zeshim_add_test(inspect_tests LABELS cli real SOURCES explain_test.cpp inspect_test.cpp
  DEPENDS zeshim_cli client_linked client_sycl test_kernels spirv_kernels)
