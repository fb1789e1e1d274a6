# Linked by name, so that each stack supplies its own driver.
find_library(ZESHIM_INTEL_DRIVER libze_intel_gpu.so.1 HINTS /usr/lib/x86_64-linux-gnu
  ${ZESHIM_STACKS}/current/usr/lib/x86_64-linux-gnu)
add_custom_target(wrapper_driver ALL)
if(ZESHIM_INTEL_DRIVER)
  add_library(zeshim_wrapper_driver MODULE wrapper.cpp)
  target_link_libraries(zeshim_wrapper_driver PRIVATE dep::level_zero ${CMAKE_DL_LIBS}
    -Wl,--no-as-needed ${ZESHIM_INTEL_DRIVER})
  set_target_properties(zeshim_wrapper_driver PROPERTIES SKIP_BUILD_RPATH ON)
  add_dependencies(wrapper_driver zeshim_wrapper_driver)
endif()
