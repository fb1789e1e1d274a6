# What a machine with no GPU does for others: it chooses a driver, prepares caches and gates changes.
zeshim_add_test(sharing_tests LABELS cli real
  SOURCES driver_test.cpp prepare_test.cpp readme_test.cpp tutorial_test.cpp
  DEPENDS zeshim_cli zeshim_manual client_linked client_sycl test_kernels application_programs
    cpu_driver tuned_app)
