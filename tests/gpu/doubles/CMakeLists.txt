# Apart from the project's own libraries, so that no program finds a double unless a test says so.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/lib)

add_library(cuda_double SHARED placement.c rules.c cuda/context.c cuda/copies.c cuda/graph.c
  cuda/memory.c cuda/pointers.c cuda/scheduler.c cuda/streams.c)
set_target_properties(cuda_double PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_include_directories(cuda_double PRIVATE .)
target_link_libraries(cuda_double PUBLIC gpu_test_headers PRIVATE Threads::Threads)
# A program's own symbols must not replace the double's, and its thread outlives a dlclose.
target_link_options(cuda_double PRIVATE LINKER:-Bsymbolic LINKER:-z,nodelete)

function(nccl_double name folder)
  add_library(${name} SHARED ${ARGN})
  set_target_properties(${name} PROPERTIES OUTPUT_NAME nccl SOVERSION 2
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  target_include_directories(${name} PRIVATE .)
  target_link_options(${name} PRIVATE LINKER:-z,nodelete)
endfunction()

set(nccl_sources nccl/arithmetic.c nccl/communicator.c nccl/group.c nccl/kernel.c)
nccl_double(nccl_double lib ${nccl_sources})
target_link_libraries(nccl_double PUBLIC cuda_double)
nccl_double(nccl_old old ${nccl_sources})
target_link_libraries(nccl_old PUBLIC cuda_double)
target_compile_definitions(nccl_old PRIVATE DOUBLE_VERSION=22705)
nccl_double(nccl_hollow hollow nccl/hollow.c)

add_library(gpu_rank_setup MODULE placement.c rank_setup.c)
set_target_properties(gpu_rank_setup PROPERTIES C_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(gpu_rank_setup PRIVATE
  HOLLOW_NCCL="$<TARGET_FILE:nccl_hollow>" OLD_NCCL="$<TARGET_FILE:nccl_old>")
target_link_libraries(gpu_rank_setup PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(gpu_rank_setup nccl_hollow nccl_old)

if(NOT COLL_GPU_HARDWARE)
  add_executable(gpu.planted planted/main.c planted/cuda_bugs.c planted/nccl_bugs.c)
  set_target_properties(gpu.planted PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(gpu.planted PRIVATE .)
  target_link_libraries(gpu.planted PRIVATE nccl_double Threads::Threads)
  add_dependencies(gpu_tests gpu.planted)
  add_test(NAME gpu.planted COMMAND gpu.planted)
  set_tests_properties(gpu.planted PROPERTIES LABELS gpu TIMEOUT 120
    ENVIRONMENT "${gpu_test_environment}")
endif()
