# The test starts real processes through mpiexec.
if(COLL_SIMULATED)
  return()
endif()

find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_executable(coll-bench-spied spy.c)
target_link_libraries(coll-bench-spied PRIVATE coll_bench_objects)
target_link_options(coll-bench-spied PRIVATE
  LINKER:--wrap=coll_bcast,--wrap=coll_alltoall,--wrap=PMPI_Bcast,--wrap=aligned_alloc)
set_target_properties(coll-bench-spied PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(environment
  MPIEXEC=${MPIEXEC_EXECUTABLE}
  BENCH=$<TARGET_FILE:coll-bench>
  SPIED_BENCH=$<TARGET_FILE:coll-bench-spied>)
if(COLL_SANITIZE)
  # hwloc's PCI plug-in leaks inside MPI_Init.
  list(APPEND environment HWLOC_COMPONENTS=-pci)
endif()
add_test(NAME bench COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/test_coll_bench.py)
set_tests_properties(bench PROPERTIES ENVIRONMENT "${environment}" PROCESSORS 2 TIMEOUT 300)
