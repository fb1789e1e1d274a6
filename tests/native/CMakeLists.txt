zeshim_add_test(native_tests LABELS parser SOURCES crafted_test.cpp liveness_test.cpp LIBRARIES zeshim_formats)

find_library(ZESHIM_ZE_LOADER ze_loader REQUIRED)
add_executable(native_build_client build_client.cpp)
target_link_libraries(native_build_client PRIVATE zeshim_formats dep::level_zero ${ZESHIM_ZE_LOADER})

zeshim_add_test(native_real_tests LABELS real SOURCES real_test.cpp LIBRARIES zeshim_formats
  DEPENDS native_build_client)
