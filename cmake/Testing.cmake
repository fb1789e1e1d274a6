# Functions for the folders under tests/.

include(${CMAKE_CURRENT_LIST_DIR}/Stacks.cmake)

# zeshim_add_test(NAME LABELS label... SOURCES file... [LIBRARIES target...] [DEPENDS target...]
#                 [DEFINITIONS macro...])
#
# A Catch2 program; each of its cases is one CTest test. DEPENDS names what it runs or loads.
# The target tests_<label> builds all that `ctest -L <label>` needs.
function(zeshim_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LABELS;SOURCES;LIBRARIES;DEPENDS;DEFINITIONS")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE zeshim_test_support Catch2::Catch2WithMain ${arg_LIBRARIES})
  target_compile_definitions(${name} PRIVATE ${arg_DEFINITIONS})
  # Optimising Catch2's macros takes far longer than it saves.
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O0>)
  if(arg_DEPENDS)
    add_dependencies(${name} ${arg_DEPENDS})
  endif()
  foreach(label IN LISTS arg_LABELS)
    if(NOT TARGET tests_${label})
      add_custom_target(tests_${label})
    endif()
    add_dependencies(tests_${label} ${name})
  endforeach()
  # Test discovery cannot pass a list on; `ctest -L` takes a regular expression anyway.
  list(JOIN arg_LABELS "+" labels)
  # TSan would sleep for a second at each exit, and stop a forked child that starts a thread.
  set(options TSAN_OPTIONS=atexit_sleep_ms=0:die_after_fork=0)
  if(ZESHIM_SANITIZE MATCHES address)
    # LSan 14 misreads a block of thread-local storage at certain addresses, and crashes at exit.
    set(options ASAN_OPTIONS=intercept_tls_get_addr=0)
  endif()
  catch_discover_tests(${name} TEST_PREFIX "${name}/"
    PROPERTIES LABELS "${labels}" SKIP_RETURN_CODE 4 TIMEOUT 600 ENVIRONMENT ${options})
endfunction()

# zeshim_add_spirv(TARGET SOURCES file.cl... [OPTIONS "compiler options"])
#
# Compiles each file to <build>/kernels/<stem>.spv, where test::kernel_file("<stem>") finds it.
# Without ocloc the target is empty, and kernel_file skips the test.
function(zeshim_add_spirv target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "OPTIONS" "SOURCES;DEPENDS")
  set(outputs "")
  if(ZESHIM_OCLOC)
    foreach(source IN LISTS arg_SOURCES)
      cmake_path(ABSOLUTE_PATH source)
      cmake_path(GET source STEM stem)
      cmake_path(GET source PARENT_PATH folder)
      set(output ${PROJECT_BINARY_DIR}/kernels/${stem}.spv)
      add_custom_command(OUTPUT ${output} DEPENDS ${source} ${arg_DEPENDS}
        COMMAND ${ZESHIM_OCLOC} compile -q -spv_only -device pvc -output_no_suffix -file ${source}
          -out_dir ${PROJECT_BINARY_DIR}/kernels -options "-cl-std=CL2.0 -I. ${arg_OPTIONS}"
        WORKING_DIRECTORY ${folder}
        VERBATIM)
      list(APPEND outputs ${output})
    endforeach()
  endif()
  add_custom_target(${target} ALL DEPENDS ${outputs})
endfunction()
