if(NOT COLL_CUDA_INCLUDE_DIR OR NOT COLL_NCCL_INCLUDE_DIR)
  message(STATUS "Leaving out the GPU tests, which need cuda.h and nccl.h")
  return()
endif()

include(GpuTest.cmake)
add_subdirectory(doubles)

coll_gpu_test(contract RANKS 2 4 CASES nccl)
coll_gpu_test(contract RANKS 3 CASES sharing GPUS shared)
