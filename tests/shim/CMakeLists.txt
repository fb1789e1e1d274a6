find_library(ZESHIM_LOADER ze_loader REQUIRED)

add_library(shim_host_plugin SHARED hosts/plugin.cpp)
target_link_libraries(shim_host_plugin PRIVATE zeshim_fake_client ${ZESHIM_LOADER})

add_library(shim_host_interposer MODULE hosts/interposer.cpp)
target_link_libraries(shim_host_interposer PRIVATE dep::level_zero)

# The first loads the plugin when it needs it; the second starts with it.
add_library(shim_host_main OBJECT hosts/host.cpp)
target_link_libraries(shim_host_main PUBLIC zeshim_fake_client)
target_compile_definitions(shim_host_main PUBLIC PLUGIN="$<TARGET_FILE:shim_host_plugin>")
add_executable(shim_host)
add_executable(shim_host_linked)
target_link_libraries(shim_host PRIVATE shim_host_main)
target_link_libraries(shim_host_linked PRIVATE shim_host_main -Wl,--no-as-needed shim_host_plugin)

add_library(shim_scenario OBJECT scenario.cpp)
target_link_libraries(shim_scenario PUBLIC
  zeshim_fake_client zeshim_test_support Threads::Threads -Wl,--no-as-needed zeshim_shim)
target_compile_definitions(shim_scenario PUBLIC
  COMPILER="${CMAKE_CXX_COMPILER}"
  FAKE_APP="$<TARGET_FILE:zeshim_fake_app>"
  HOST="$<TARGET_FILE:shim_host>"
  INTERPOSER="$<TARGET_FILE:shim_host_interposer>"
  LOADER="${ZESHIM_LOADER}"
  LINKED_HOST="$<TARGET_FILE:shim_host_linked>"
  PLUGIN="$<TARGET_FILE:shim_host_plugin>")

# The current loader needs the libstdc++ that comes with it, and a process can have only one.
set(runtime ${CMAKE_CURRENT_BINARY_DIR}/runtime)
file(MAKE_DIRECTORY ${runtime})
foreach(library libstdc++.so.6 libgcc_s.so.1)
  file(CREATE_LINK ${ZESHIM_STACKS}/loader/lib/${library} ${runtime}/${library} SYMBOLIC)
endforeach()
target_link_options(shim_scenario PUBLIC LINKER:-rpath,${runtime})

set(hosts shim_host shim_host_linked shim_host_interposer zeshim_fake_app)
set(worker_sources own_work.cpp worker/main.cpp driver/api.cpp driver/built_module.cpp
  driver/device_query.cpp driver/module_build.cpp)
list(TRANSFORM worker_sources PREPEND ${PROJECT_SOURCE_DIR}/shim/)
add_executable(sanitized_worker EXCLUDE_FROM_ALL hosts/sanitized_worker.cpp ${worker_sources})
target_link_libraries(sanitized_worker PRIVATE zeshim_engine dep::level_zero)
if(ZESHIM_SANITIZE)
  list(APPEND hosts sanitized_worker)
endif()

zeshim_add_test(shim_tests LABELS fake LIBRARIES shim_scenario DEPENDS ${hosts} SOURCES
  allocations.cpp
  cache_use_test.cpp
  candidates_test.cpp
  device_memory_test.cpp
  driver_test.cpp
  fallback_test.cpp
  faults_test.cpp
  hosts_test.cpp
  identity_test.cpp
  launch_arguments_test.cpp
  launch_size_test.cpp
  lifetime_test.cpp
  loaders_test.cpp
  list_variables_test.cpp
  log_keeping_test.cpp
  logging_test.cpp
  module_kinds_test.cpp
  overrides_test.cpp
  queries_test.cpp
  race_runs_test.cpp
  race_test.cpp
  rebuild_test.cpp
  residency_test.cpp
  routes_test.cpp
  timeline_test.cpp
  timing_test.cpp
  transparency_test.cpp
  variables_test.cpp
  waiting_test.cpp
  worker_test.cpp)

if(ZESHIM_SANITIZE)
  target_compile_definitions(shim_tests PRIVATE SAMPLE_STRIDE=19)
else()
  target_compile_definitions(shim_tests PRIVATE SAMPLE_STRIDE=1)
  # Just under the stack of a thread of the shim's, and just under the usual default.
  foreach(kibibytes 4080 8180)
    add_executable(shim_host_${kibibytes} hosts/thread_local_data.cpp)
    target_compile_definitions(shim_host_${kibibytes} PRIVATE KIBIBYTES=${kibibytes})
    target_link_libraries(shim_host_${kibibytes} PRIVATE shim_host_main)
    list(APPEND hosts shim_host_${kibibytes})
  endforeach()
  add_executable(shim_host_tsan)
  target_link_libraries(shim_host_tsan PRIVATE shim_host_main -fsanitize=thread)
  zeshim_add_test(shim_footprint_tests LABELS footprint LIBRARIES shim_scenario
    DEPENDS ${hosts} shim_host_tsan zeshim_cli
    SOURCES allocations.cpp exit_test.cpp footprint_test.cpp)
endif()
