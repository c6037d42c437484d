# COLL_REPORT, COLL_COMPARE and COLL_TRACE. Each script launches the programs that it needs.
include(../preload/PreloadTest.cmake)

coll_mpi_program(observe.plain plain preload)
coll_mpi_program(observe.api api api)
coll_mpi_program(observe.clocked clocked embedded)
target_link_options(observe.clocked PRIVATE
  LINKER:--wrap=clock_gettime,--wrap=endpoint_probe_on_schedule
  LINKER:--wrap=doorbell_ring_stalled,--wrap=PMPI_Bcast,--wrap=PMPI_Alltoallv)
add_custom_target(observe_tests)
add_dependencies(observe_tests observe.plain observe.api observe.clocked)

get_directory_property(launcher_is_mpich DIRECTORY ../mpi DEFINITION launcher_is_mpich)
foreach(subject report compare trace)
  coll_preload_test(observe.${subject} check_${subject}.py --ranks 3
    --preloaded $<TARGET_FILE:coll_pmpi> $<$<BOOL:${launcher_is_mpich}>:--layout=round-robin>
    ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
