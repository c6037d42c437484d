# coll-bench reaches the library through its public API alone. It compiles its own copy of the
# parser of sizes, whose error_describe is in values.c.
set(base ${PROJECT_SOURCE_DIR}/src/base)
file(GLOB bench_sources CONFIGURE_DEPENDS coll-bench/*.c)
list(APPEND bench_sources ${base}/text.c ${base}/units.c)

function(coll_bench_objects name abi)
  add_library(${name} OBJECT ${bench_sources})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tools)
  target_compile_definitions(${name} PRIVATE COLL_ABI="${abi}")
  target_link_libraries(${name} PUBLIC ${ARGN} m ${CMAKE_DL_LIBS} PRIVATE coll_gpu_headers)
  if(NOT COLL_SIMULATED)
    target_sources(${name} INTERFACE $<TARGET_OBJECTS:coll_installation>)
  endif()
endfunction()

coll_bench_objects(coll_bench_objects ${COLL_ABI} coll)
add_executable(coll-bench)
target_link_libraries(coll-bench PRIVATE coll_bench_objects)

# Under another MPI's launcher it becomes one of these.
foreach(abi ${COLL_LAUNCHED_ABIS})
  if(NOT abi STREQUAL COLL_ABI)
    coll_bench_objects(coll_bench_objects_${abi} ${abi} coll-${abi} coll_mpi_${abi})
    add_executable(coll-bench-${abi})
    target_link_libraries(coll-bench-${abi} PRIVATE coll_bench_objects_${abi})
    set_target_properties(coll-bench-${abi} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/coll)
    add_dependencies(coll-bench coll-bench-${abi})
  endif()
endforeach()

if(COLL_SIMULATED)
  add_subdirectory(sim)
endif()

if(NOT COLL_SIMULATED)
  add_executable(coll-overhead overhead.c)
  target_link_libraries(coll-overhead PRIVATE coll_mpi)
  add_executable(coll-decision decision.c)
  target_link_libraries(coll-decision PRIVATE coll_portable)
endif()
