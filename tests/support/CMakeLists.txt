add_library(zeshim_test_support STATIC browser.cpp files.cpp log.cpp process.cpp stacks.cpp)
target_link_libraries(zeshim_test_support PUBLIC Catch2::Catch2 PRIVATE dep::json)
target_compile_options(zeshim_test_support PRIVATE $<$<CONFIG:Release>:-O0>)
set_source_files_properties(files.cpp PROPERTIES COMPILE_DEFINITIONS
  "SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")
set_source_files_properties(stacks.cpp PROPERTIES COMPILE_DEFINITIONS
  "STACKS_DIR=\"${ZESHIM_STACKS}\"")

zeshim_add_test(support_tests LABELS support SOURCES support_test.cpp)
