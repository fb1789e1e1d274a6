zeshim_add_test(engine_tests LABELS engine
  SOURCES scripted.cpp ../fake_driver/zebin.cpp cost_test.cpp fields_test.cpp launch_fit_test.cpp
    prepared_test.cpp race_test.cpp search_test.cpp steps_test.cpp
  LIBRARIES zeshim_engine zeshim_fake_client)
set_source_files_properties(../fake_driver/zebin.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
