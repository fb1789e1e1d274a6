zeshim_add_test(config_tests LABELS parser
  SOURCES environment_test.cpp layers_test.cpp mistakes_test.cpp rules_test.cpp
  LIBRARIES zeshim_policies)

zeshim_add_test(config_command_tests LABELS cli SOURCES command_test.cpp
  LIBRARIES zeshim_formats DEPENDS zeshim_cli)
