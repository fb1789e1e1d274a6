file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(zeshim_analysis STATIC ${sources})
target_link_libraries(zeshim_analysis PUBLIC zeshim_policies zeshim_offline zeshim_log_reader
  PRIVATE dep::json)
