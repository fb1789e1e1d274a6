# libFuzzer targets. To fuzz for longer than the tests do:
#   mkdir corpus && build-asan/bin/fuzz_spirv corpus build-asan/tests/fuzz/seeds/spirv
if(NOT ZESHIM_FUZZ)
  # Never built; it gives clang-tidy their compile commands.
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(fuzz_sources OBJECT EXCLUDE_FROM_ALL ${sources})
  set_target_properties(fuzz_sources PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(fuzz_sources PRIVATE zeshim_policies zeshim_offline)
  return()
endif()

set(seeds ${CMAKE_CURRENT_BINARY_DIR}/seeds)
file(MAKE_DIRECTORY ${seeds}/spirv ${seeds}/native ${seeds}/log ${seeds}/config ${seeds}/offline
  ${seeds}/pack ${seeds}/findings)

add_executable(make_text_seeds make_text_seeds.cpp)
target_link_libraries(make_text_seeds PRIVATE zeshim_formats)
set(seed_files ${seeds}/log/seed ${seeds}/config/seed ${seeds}/native/ze_info ${seeds}/pack/pack
  ${seeds}/pack/catalog ${seeds}/findings/report ${seeds}/findings/baseline)
file(GLOB presets ${PROJECT_SOURCE_DIR}/conf/*.toml)
add_custom_command(OUTPUT ${seed_files} DEPENDS ${presets} VERBATIM
  COMMAND make_text_seeds ${seed_files}
  COMMAND ${CMAKE_COMMAND} -E copy ${presets} ${seeds}/config
  DEPENDS make_text_seeds)

# Has ocloc compile SOURCE into seeds/KIND/NAME.
function(compiled_seed kind name source)
  set(folder ${seeds}/${kind}/${name})
  file(MAKE_DIRECTORY ${folder})
  set(stamp ${CMAKE_CURRENT_BINARY_DIR}/${kind}-${name}.stamp)
  add_custom_command(OUTPUT ${stamp} DEPENDS ${source} VERBATIM
    COMMAND ${ZESHIM_OCLOC} compile -q -file ${source} -out_dir ${folder} -output seed ${ARGN}
    COMMAND ${CMAKE_COMMAND} -E touch ${stamp})
  set(seed_files ${seed_files} ${stamp} PARENT_SCOPE)
endfunction()

if(NOT ZESHIM_OCLOC)
  message(FATAL_ERROR "ZESHIM_FUZZ needs ocloc, for its seeds")
endif()
set(arrays ${CMAKE_CURRENT_SOURCE_DIR}/arrays.cl)
set(arguments ${PROJECT_SOURCE_DIR}/tests/native/arguments.cl)
compiled_seed(spirv arrays ${arrays} -spv_only -device pvc -options -cl-std=CL2.0)
compiled_seed(spirv unoptimised ${arrays} -spv_only -device pvc
  -options "-cl-std=CL2.0 -cl-opt-disable")
compiled_seed(spirv arguments ${arguments} -spv_only -device pvc)
compiled_seed(native default ${arguments} -device dg2)
compiled_seed(native zebin ${arguments} -device dg2 --format zebin)
compiled_seed(native archive ${arguments} -device acm-g10,tgllp)
compiled_seed(offline debug ${arrays} -device dg2 -options "-cl-std=CL2.0 -g")
if(ZESHIM_CURRENT_OCLOC)
  set(ZESHIM_OCLOC ${ZESHIM_CURRENT_OCLOC})
  compiled_seed(offline zebin ${arrays} -device dg2 -options "-cl-std=CL2.0 -g")
endif()
file(WRITE ${seeds}/offline/name _ZTSN4sycl3_V16detail19__pf_kernel_wrapperIZ4mainEUlvE_EE)
file(WRITE ${seeds}/offline/instruction "(f0.0) mad (16|M0) (sat)r4.0<1>:f r[a0.0, 4]<1;0>:f -r6.1<8;8,1>:d")
# Host files as the compiler's own tool writes them: SYCL's, compressed, and OpenMP's.
set(tools ${ZESHIM_STACKS}/sycl/bin/compiler)
if(EXISTS ${tools})
  set(image ${seeds}/spirv/arguments/*.spv)
  add_custom_command(OUTPUT ${seeds}/offline/host.o DEPENDS ${seed_files} VERBATIM
    COMMAND sh -ec [["$0/clang-offload-wrapper" -host x86_64-unknown-linux-gnu -o host.bc -target=spir64 -compile-opts=-g -offload-compress -kind=sycl $1 -kind=openmp $1]] ${tools} ${image}
    COMMAND ${tools}/clang -c -fPIC host.bc -o ${seeds}/offline/host.o
    COMMAND ${tools}/clang -shared -nostdlib ${seeds}/offline/host.o -o ${seeds}/offline/host.so)
  list(APPEND seed_files ${seeds}/offline/host.o)
endif()
add_custom_target(fuzz_seeds ALL DEPENDS ${seed_files})

add_custom_target(tests_fuzz DEPENDS fuzz_seeds)
function(fuzz_target kind library)
  add_executable(fuzz_${kind} ${kind}.cpp target.cpp)
  target_link_libraries(fuzz_${kind} PRIVATE ${library})
  target_link_options(fuzz_${kind} PRIVATE -fsanitize=fuzzer)
  add_dependencies(tests_fuzz fuzz_${kind})
  # The corpus is new each time, so that a run starts from the seeds alone.
  add_test(NAME fuzz/${kind} COMMAND sh -c [[rm -rf "$1" && mkdir "$1" && exec "$0" "$@"]]
    $<TARGET_FILE:fuzz_${kind}> corpus-${kind} ${seeds}/${kind}
    -seed=1 -max_total_time=5 -timeout=30 -malloc_limit_mb=512 -verbosity=0)
  set_tests_properties(fuzz/${kind} PROPERTIES LABELS fuzz TIMEOUT 120)
endfunction()

fuzz_target(spirv zeshim_formats)
fuzz_target(native zeshim_formats)
fuzz_target(offline zeshim_offline)
fuzz_target(config zeshim_policies)
fuzz_target(log zeshim_log_reader)
fuzz_target(pack zeshim_engine)
fuzz_target(findings zeshim_analysis)
