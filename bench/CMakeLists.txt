# coll-bench reaches the library through its public API alone. It compiles its own copy of the
# parser of sizes, whose error_describe is in values.c.
set(base ${PROJECT_SOURCE_DIR}/src/base)
file(GLOB bench_sources CONFIGURE_DEPENDS coll-bench/*.c)
add_library(coll_bench_objects OBJECT ${bench_sources}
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
