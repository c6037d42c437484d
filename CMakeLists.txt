cmake_minimum_required(VERSION 3.21)

file(STRINGS include/coll/version.h version_lines REGEX "^#define COLL_VERSION_[A-Z]+ [0-9]+$")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts . version)
project(coll VERSION ${version} LANGUAGES C DESCRIPTION "Fast collective communication for MPI")

option(COLL_TESTS "Build the tests (needs Criterion)" OFF)
option(COLL_WERROR "Treat warnings as errors" OFF)
option(COLL_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Gpu.cmake)

add_subdirectory(src)
# As a part of another project, coll is only its libraries.
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(tools)
  add_subdirectory(bench)
  add_subdirectory(examples)
endif()
if(NOT COLL_SIMULATED)
  include(cmake/Install.cmake)
endif()
if(COLL_TESTS AND PROJECT_IS_TOP_LEVEL)
  enable_testing()
  add_subdirectory(tests)
endif()
