if(NOT COLL_CUDA_INCLUDE_DIR OR NOT COLL_NCCL_INCLUDE_DIR)
  # CUDA is optional, but CI must not lose these tests unnoticed.
  if(DEFINED ENV{TEST_EVERYTHING})
    coll_missing_test(gpu "cuda.h and nccl.h")
  endif()
  message(STATUS "Leaving out the GPU tests, which need cuda.h and nccl.h")
  return()
endif()

include(GpuTest.cmake)
add_subdirectory(doubles)

coll_gpu_test(contract RANKS 2 4 CASES nccl)
coll_gpu_test(contract RANKS 3 CASES sharing GPUS shared)

set(trials SOURCES support/memory.c support/trial.c)
set(sliced COLL_PROFILE=${CMAKE_CURRENT_SOURCE_DIR}/small-segments.ini)
set(free_nccl COLL_PROFILE=${CMAKE_CURRENT_SOURCE_DIR}/free-nccl.ini)

coll_gpu_test(paths RANKS 1 4 CASES staged nccl ${trials} ENVIRONMENT ${sliced})
coll_gpu_test(paths RANKS 5 CASES staged nccl LAYOUTS ragged ENVIRONMENT ${sliced})
coll_gpu_test(paths RANKS 3 CASES ipc finds-ipc GPUS shared ENVIRONMENT ${sliced})
coll_gpu_test(paths RANKS 3 CASES finds-nccl ENVIRONMENT ${free_nccl})
coll_gpu_test(paths RANKS 4 CASES finds-staged GPUS pairs LAYOUTS ragged)
coll_gpu_test(paths RANKS 2 CASES proxy GPUS own shared ENVIRONMENT ${sliced})
coll_gpu_test(paths RANKS 3 CASES finds-ipc NAME no-nccl ENVIRONMENT TEST_HIDE_NCCL=1)
coll_gpu_test(paths RANKS 2 CASES nccl NAME old-nccl ENVIRONMENT TEST_OLD_NCCL=1 DOUBLES_ONLY)

coll_gpu_test(streams RANKS 3 CASES nccl staged ${trials})
coll_gpu_test(streams RANKS 3 CASES ipc GPUS shared)

coll_gpu_test(failures RANKS 4 CASES set-up calls resources ${trials} ENVIRONMENT ${sliced} DOUBLES_ONLY)
coll_gpu_test(failures RANKS 3 CASES ipc GPUS shared ENVIRONMENT ${sliced} DOUBLES_ONLY)

# The MPI is the reference, and Open MPI's default allgather fails on some of the types.
coll_gpu_test(intercepted RANKS 3 WAYS preload CASES types SOURCES support/memory.c
              ENVIRONMENT OMPI_MCA_coll_tuned_use_dynamic_rules=1
              OMPI_MCA_coll_tuned_allgather_algorithm=4)
coll_gpu_test(intercepted RANKS 3 WAYS preload ENVIRONMENT TEST_PATH=gpu-nccl ${free_nccl})
coll_gpu_test(intercepted RANKS 3 WAYS preload GPUS shared ENVIRONMENT TEST_PATH=gpu-ipc)
coll_gpu_test(intercepted RANKS 2 WAYS preload NAME forced
              ENVIRONMENT TEST_PATH=gpu-staged COLL_GPU=Staged ${sliced})
coll_gpu_test(intercepted RANKS 2 WAYS preload NAME native
              ENVIRONMENT TEST_PATH=native COLL_BCAST=native COLL_ALLTOALL=native
              COLL_ALLTOALLV=native COLL_ALLGATHER=native)
coll_gpu_test(intercepted RANKS 2 WAYS preload CASES refused
              ENVIRONMENT TEST_PATH=gpu-ipc COLL_GPU=nccl TEST_HIDE_NCCL=1)

coll_gpu_test(sums RANKS 3 WAYS preload LAYOUTS one ragged SOURCES support/memory.c)

coll_gpu_test(reductions RANKS 3 CASES types bits streams WAYS linked SOURCES support/memory.c)

foreach(path nccl ipc staged)
  coll_gpu_test(any_call RANKS 3 WAYS preload NAME any_call.${path} SOURCES support/memory.c
                ENVIRONMENT COLL_GPU=${path} ${sliced})
endforeach()
coll_gpu_test(any_call RANKS 4 WAYS preload LAYOUTS one ragged CASES one-rank)
coll_gpu_test(any_call RANKS 3 WAYS preload NAME any_call.staged CASES one-rank
              ENVIRONMENT COLL_GPU=staged ${sliced})

coll_gpu_test(coexistence RANKS 2 WAYS linked SOURCES support/memory.c DOUBLES_ONLY
              CASES per-thread group own-nccl free reset graph capture streams sharing set-up host
              ENVIRONMENT DOUBLES_PATIENCE_MS=20000)
foreach(path staged nccl ipc)
  coll_gpu_test(coexistence RANKS 2 WAYS linked NAME coexistence.${path} CASES one-buffer DOUBLES_ONLY
                ENVIRONMENT COLL_GPU=${path})
endforeach()
coll_gpu_test(aware_mpi RANKS 2 WAYS linked SOURCES support/memory.c DOUBLES_ONLY)
if(NOT COLL_GPU_HARDWARE)
  set_target_properties(gpu.aware_mpi.linked PROPERTIES ENABLE_EXPORTS ON)
  add_executable(gpu.old_driver test_old_driver.c)
  add_library(cuda_old SHARED doubles/old_driver.c)
  set_target_properties(cuda_old gpu.old_driver PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/old_driver)
  set_target_properties(cuda_old PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
  target_link_libraries(cuda_old PRIVATE gpu_test_headers)
  target_link_libraries(gpu.old_driver PRIVATE coll_portable -Wl,--no-as-needed cuda_old)
  add_dependencies(gpu_tests gpu.old_driver)
  add_test(NAME gpu.old_driver COMMAND gpu.old_driver)
  set_tests_properties(gpu.old_driver PROPERTIES LABELS gpu)
endif()

coll_gpu_test(unloaded RANKS 2 WAYS linked)
target_link_options(gpu.unloaded.linked PRIVATE LINKER:--as-needed)

if(NOT COLL_GPU_HARDWARE)
  add_executable(gpu.without_mpi test_without_mpi.c)
  target_include_directories(gpu.without_mpi PRIVATE .)
  target_link_libraries(gpu.without_mpi PRIVATE forking_runtime gpu_test_driver)
  set_target_properties(gpu.without_mpi PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(gpu.without_mpi nccl_double)
  add_dependencies(gpu_tests gpu.without_mpi)
  add_test(NAME gpu.without_mpi COMMAND gpu.without_mpi)
  set_tests_properties(gpu.without_mpi PROPERTIES LABELS gpu PROCESSORS 2 TIMEOUT 120
    ENVIRONMENT "${gpu_test_environment};TEST_GPUS=own;HWLOC_COMPONENTS=-pci")
endif()
