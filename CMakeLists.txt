cmake_minimum_required(VERSION 3.22)
project(zeshim VERSION 1.2.0 LANGUAGES CXX ASM
  DESCRIPTION "Register-pressure layer for oneAPI Level Zero")

option(ZESHIM_TESTS "Build the tests and benchmarks" OFF)
option(ZESHIM_DEMO "Build the sample program of scripts/demo" OFF)
option(ZESHIM_UNITY_TESTS "Compile each test program as one file, which is quicker from clean" OFF)
option(ZESHIM_WERROR "Treat warnings as errors" OFF)
option(ZESHIM_FUZZ "Build the fuzzers (needs Clang and ZESHIM_TESTS)" OFF)
set(ZESHIM_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  message(FATAL_ERROR "The assembly code exists for x86-64 only")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(base)
add_subdirectory(formats)
add_subdirectory(policies)
add_subdirectory(engine)
add_subdirectory(shim)
add_subdirectory(analysis)
add_subdirectory(cli)
include(cmake/Install.cmake)

if(ZESHIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
elseif(ZESHIM_DEMO)
  include(cmake/Testing.cmake)
  add_subdirectory(tests/clients EXCLUDE_FROM_ALL)
  add_subdirectory(tests/kernels EXCLUDE_FROM_ALL)
endif()
