# coll_mpi_test(SUBJECT RANKS n... [LAYOUTS layout...] [WAYS way...] [CASES case...]
#               [ENVIRONMENT NAME=value...] [SLOW])
#
# Builds test_SUBJECT.c, and adds a test mpi.SUBJECT[.case][.way].layout.ranks for each
# combination. Call it again for other combinations.
#
# Layouts: one          a single node (the default)
#          ragged       nodes of 3, 1, 2, 4, 3, ... consecutive ranks
#          round-robin  three nodes, dealt out rank by rank
#          separate     a node for each rank
#          Only MPICH's launcher can pretend to have several nodes; with others these are left out.
# Ways:    api          linked with libcoll (the default)
#          preload      a plain MPI program under LD_PRELOAD
#          linked       linked with libcoll_pmpi before the MPI
#          embedded     holds coll's objects, so that the linker's --wrap reaches their calls
# Cases:   each is a launch of its own, which the program tells apart by test_case_is.
# SLOW:    gives them the label `slow`, and half an hour.

find_package(Python3 REQUIRED COMPONENTS Interpreter)

execute_process(COMMAND ${MPIEXEC_EXECUTABLE} --version OUTPUT_VARIABLE launcher ERROR_QUIET)
string(REGEX MATCH HYDRA launcher_is_mpich "${launcher}")

add_library(coll_mpi_support STATIC
  support/api_calls.c support/expect.c support/mpi_calls.c support/pattern.c support/test.c)
target_sources(coll_mpi_support PRIVATE
  support/api_workload.c support/board.c support/mpi_workload.c support/random_type.c
  support/any_call.c support/typed_call.c support/usage.c support/workload.c)
target_include_directories(coll_mpi_support
  PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(coll_mpi_support PUBLIC Threads::Threads PRIVATE coll_mpi)

add_library(coll_mpi_yield MODULE support/yield.c)
target_link_libraries(coll_mpi_yield PRIVATE ${CMAKE_DL_LIBS})

set_target_properties(coll_mpi_support coll_mpi_yield PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_custom_target(mpi_tests)
add_dependencies(mpi_tests coll coll_static coll_pmpi coll_mpi_yield)

set(launch_options --mpiexec ${MPIEXEC_EXECUTABLE})
if(COLL_SANITIZE)
  # The sanitizer must be the first library loaded. hwloc's PCI plug-in leaks inside MPI_Init.
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
    OUTPUT_VARIABLE sanitizer OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND launch_options --preload ${sanitizer} --set HWLOC_COMPONENTS=-pci)
endif()
if(launcher_is_mpich)
  list(APPEND launch_options --preload $<TARGET_FILE:coll_mpi_yield>)
endif()

# Adds a test that runs a script built on support/job.py, with further arguments.
function(coll_mpi_job name script)
  add_test(NAME ${name}
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${launch_options} ${ARGN})
  set_tests_properties(${name} PROPERTIES PROCESSORS 2 TIMEOUT 120)
endfunction()

function(coll_mpi_program program subject way)
  set(libraries_api coll)
  set(libraries_linked coll_pmpi)
  set(libraries_embedded coll_intercept coll_runtime coll_portable)
  add_executable(${program} test_${subject}.c)
  target_link_libraries(${program} PRIVATE coll_mpi_support ${libraries_${way}} coll_mpi)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(${program} coll_mpi_yield)
  if(way STREQUAL "preload")
    add_dependencies(${program} coll_pmpi)
  endif()
  add_dependencies(mpi_tests ${program})
endfunction()

function(coll_mpi_test subject)
  cmake_parse_arguments(PARSE_ARGV 1 test SLOW "" "RANKS;LAYOUTS;WAYS;CASES;ENVIRONMENT")
  if(test_UNPARSED_ARGUMENTS OR NOT test_RANKS)
    message(FATAL_ERROR "coll_mpi_test(${subject}) needs RANKS, and no unknown arguments")
  endif()
  if(NOT test_LAYOUTS)
    set(test_LAYOUTS one)
  endif()
  if(NOT launcher_is_mpich)
    list(FILTER test_LAYOUTS INCLUDE REGEX ^one$)
  endif()
  if(NOT test_WAYS)
    set(test_WAYS api)
  endif()
  if(NOT test_CASES)
    set(test_CASES all)
  endif()
  list(TRANSFORM test_ENVIRONMENT PREPEND --set=)

  foreach(way ${test_WAYS})
    set(program mpi.${subject}.${way})
    if(NOT TARGET ${program})
      coll_mpi_program(${program} ${subject} ${way})
    endif()
    set(options ${test_ENVIRONMENT} $<TARGET_FILE:${program}>)
    if(way STREQUAL "preload")
      list(PREPEND options --preload $<TARGET_FILE:coll_pmpi>)
    endif()
    foreach(case ${test_CASES})
      string(REGEX REPLACE "\\.all\\.$" . stem mpi.${subject}.${case}.)
      string(REGEX REPLACE "\\.api\\.$" . stem ${stem}${way}.)
      foreach(layout ${test_LAYOUTS})
        foreach(ranks ${test_RANKS})
          coll_mpi_job(${stem}${layout}.${ranks} support/launch.py
            --ranks ${ranks} --layout ${layout} --set TEST_CASE=${case} ${options})
          if(test_SLOW)
            set_tests_properties(${stem}${layout}.${ranks} PROPERTIES LABELS slow TIMEOUT 1800)
          endif()
        endforeach()
      endforeach()
    endforeach()
  endforeach()
endfunction()
