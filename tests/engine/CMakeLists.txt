zeshim_add_test(engine_tests LABELS engine
  SOURCES scripted.cpp cost_test.cpp fields_test.cpp launch_fit_test.cpp race_test.cpp
    search_test.cpp sharing_test.cpp whole_module_test.cpp
  LIBRARIES zeshim_engine zeshim_fake_client)
