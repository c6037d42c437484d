# The test starts real processes through mpiexec.
if(COLL_SIMULATED)
  return()
endif()

find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_executable(coll-bench-spied spy.c)
target_link_libraries(coll-bench-spied PRIVATE coll_bench_objects)
foreach(function aligned_alloc coll_allgather coll_allgatherv coll_alloc coll_alltoall
                 coll_alltoallv coll_bcast coll_comm_use_proxy coll_exchange_deposit_to coll_ibcast
                 coll_multicast coll_multicast_group PMPI_Bcast PMPI_Comm_create_group)
  target_link_options(coll-bench-spied PRIVATE LINKER:--wrap=${function})
endforeach()
set_target_properties(coll-bench-spied PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(environment
  MPIEXEC=${MPIEXEC_EXECUTABLE}
  BENCH=$<TARGET_FILE:coll-bench>
  COLL=$<TARGET_FILE:coll_cli>
  SPIED_BENCH=$<TARGET_FILE:coll-bench-spied>)
if(COLL_SANITIZE)
  # hwloc's PCI plug-in leaks inside MPI_Init.
  list(APPEND environment HWLOC_PLUGINS_BLACKLIST=hwloc_pci)
endif()

function(bench_test name script)
  add_test(NAME ${name} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" PROCESSORS 2 TIMEOUT 300)
endfunction()

bench_test(bench test_coll_bench.py)
bench_test(bench.results test_results.py)
bench_test(bench.plot test_plot.py)
