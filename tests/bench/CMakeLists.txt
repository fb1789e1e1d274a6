add_executable(bench_rewrite rewrite.cpp)
target_link_libraries(bench_rewrite PRIVATE spirv_test_support Catch2::Catch2WithMain)
add_dependencies(bench_rewrite spirv_kernels)

find_path(ZESHIM_VALGRIND_INCLUDE_DIR valgrind/callgrind.h)
if(ZESHIM_VALGRIND_INCLUDE_DIR)
  find_library(ZESHIM_LOADER ze_loader REQUIRED)
  foreach(probe IN ITEMS launch_probe build_probe)
    add_executable(${probe} ${probe}.cpp)
    target_link_libraries(${probe} PRIVATE
      dep::level_zero ${ZESHIM_LOADER} Threads::Threads ${CMAKE_DL_LIBS})
  endforeach()
  add_executable(bench_shim shim.cpp)
  target_link_libraries(bench_shim PRIVATE zeshim_test_support Catch2::Catch2WithMain)
  add_dependencies(bench_shim launch_probe build_probe zeshim_shim test_kernels)
endif()

add_executable(bench_report report.cpp)
target_link_libraries(bench_report PRIVATE cli_test_support Catch2::Catch2WithMain)
target_compile_options(bench_report PRIVATE $<$<CONFIG:Release>:-O0>)
add_dependencies(bench_report zeshim_cli)

add_executable(bench_explain explain.cpp)
target_link_libraries(bench_explain PRIVATE zeshim_test_support zeshim_base Catch2::Catch2WithMain)
target_compile_options(bench_explain PRIVATE $<$<CONFIG:Release>:-O0>)
add_dependencies(bench_explain zeshim_cli client_linked)

add_executable(bench_shared_cache shared_cache.cpp)
target_link_libraries(bench_shared_cache PRIVATE zeshim_test_support zeshim_base Catch2::Catch2WithMain)
target_compile_options(bench_shared_cache PRIVATE $<$<CONFIG:Release>:-O0>)
add_dependencies(bench_shared_cache zeshim_cli client_linked test_kernels)

zeshim_add_test(bench_race LABELS recorded LIBRARIES shim_scenario zeshim_policies SOURCES race.cpp)

# Its program of twenty regions takes a minute to compile, so it is built on request.
add_executable(bench_applications EXCLUDE_FROM_ALL applications.cpp)
target_link_libraries(bench_applications PRIVATE application_test_support Catch2::Catch2WithMain)
target_compile_options(bench_applications PRIVATE $<$<CONFIG:Release>:-O0>)
add_dependencies(bench_applications openmp_regions_program)
