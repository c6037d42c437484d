# coll-bench reaches the library through its public API alone. It compiles its own copy of the
# parser of sizes, whose error_describe is in values.c.
set(base ${PROJECT_SOURCE_DIR}/src/base)
add_library(coll_bench_objects OBJECT
  coll-bench/allgather.c
  coll-bench/alltoallw.c
  coll-bench/gather.c
  coll-bench/alltoall.c
  coll-bench/alltoallv.c
  coll-bench/bare.c
  coll-bench/barrier.c
  coll-bench/bcast.c
  coll-bench/blocks.c
  coll-bench/buffers.c
  coll-bench/calls.c
  coll-bench/device.c
  coll-bench/exchange.c
  coll-bench/floor.c
  coll-bench/help.c
  coll-bench/main.c
  coll-bench/multicast.c
  coll-bench/operations.c
  coll-bench/options.c
  coll-bench/output.c
  coll-bench/plain_nccl.c
  coll-bench/progress.c
  coll-bench/random.c
  coll-bench/record.c
  coll-bench/reductions.c
  coll-bench/statistics.c
  coll-bench/sweep.c
  coll-bench/table.c
  coll-bench/timing.c
  coll-bench/traffic.c
  coll-bench/values.c
  coll-bench/workload.c
  ${base}/text.c
  ${base}/units.c)
target_include_directories(coll_bench_objects PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(coll_bench_objects PUBLIC coll m ${CMAKE_DL_LIBS} PRIVATE coll_gpu_headers)

add_executable(coll-bench)
target_link_libraries(coll-bench PRIVATE coll_bench_objects)

if(COLL_SIMULATED)
  add_subdirectory(sim)
endif()

if(NOT COLL_SIMULATED)
  add_executable(coll-overhead overhead.c)
  target_link_libraries(coll-overhead PRIVATE coll_mpi)
  add_executable(coll-decision decision.c)
  target_link_libraries(coll-decision PRIVATE coll_portable)
endif()
