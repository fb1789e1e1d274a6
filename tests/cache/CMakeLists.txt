zeshim_add_test(cache_tests LABELS parser
  SOURCES disk_cache_test.cpp dump_test.cpp file_test.cpp lease_test.cpp shared_cache_test.cpp
  LIBRARIES zeshim_formats)
