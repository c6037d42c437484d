# coll_gpu_test(SUBJECT RANKS n... [GPUS gpus...] [LAYOUTS layout...] [WAYS way...] [CASES case...]
#               [ENVIRONMENT NAME=value...] [NAME name] [SOURCES file...] [DOUBLES_ONLY] [SLOW])
#
# Like coll_mpi_test, whose layouts, ways and cases these are. Builds test_SUBJECT.c, linked with
# libcuda, and adds a test gpu.SUBJECT[.case][.way].gpus.layout.ranks with the label `gpu` for each
# combination. They run on the doubles, or with COLL_GPU_HARDWARE on the first real GPU.
#
# Gpus:         own     a GPU for each rank (the default)
#               pairs   one for ranks 0 and 1, one for 2 and 3, ...
#               shared  one for each node
#               On hardware, NCCL_HOSTID tells apart the GPUs that are really one.
# NAME:         replaces SUBJECT in the tests' names, for runs that differ only in ENVIRONMENT.
# DOUBLES_ONLY: for a test that uses doubles/doubles.h or a DOUBLES_ variable.

option(COLL_GPU_HARDWARE "Run the GPU tests on a real GPU instead of the test doubles" OFF)

add_library(gpu_test_headers INTERFACE)
target_include_directories(gpu_test_headers SYSTEM
  INTERFACE ${COLL_CUDA_INCLUDE_DIR} ${COLL_NCCL_INCLUDE_DIR})

add_custom_target(gpu_tests)

# gpu_test_driver is the libcuda to link with, and gpu_test_environment what a rank needs to run.
add_library(gpu_test_driver INTERFACE)
if(COLL_GPU_HARDWARE)
  find_library(COLL_CUDA_DRIVER cuda REQUIRED
    HINTS ${COLL_CUDA_INCLUDE_DIR}/.. PATH_SUFFIXES lib64/stubs lib/stubs)
  target_link_libraries(gpu_test_driver INTERFACE gpu_test_headers ${COLL_CUDA_DRIVER})
  set(gpu_test_environment TEST_ONE_GPU=1 NCCL_SOCKET_IFNAME=lo NCCL_NET=Socket NCCL_IB_DISABLE=1
    NCCL_NVLS_ENABLE=0 NCCL_MAX_CTAS=2)
else()
  target_link_libraries(gpu_test_driver INTERFACE cuda_double)
  string(JOIN : library_path $<TARGET_FILE_DIR:cuda_double> $ENV{LD_LIBRARY_PATH})
  set(gpu_test_environment LD_LIBRARY_PATH=${library_path})
endif()

# The same for programs that other scripts start, one variable on each line.
string(JOIN \n lines ${gpu_test_environment} LD_PRELOAD=$<TARGET_FILE:gpu_rank_setup>)
file(GENERATE OUTPUT environment.txt CONTENT ${lines}\n)

get_directory_property(launch_options DIRECTORY ../mpi DEFINITION launch_options)
get_directory_property(launcher_is_mpich DIRECTORY ../mpi DEFINITION launcher_is_mpich)
list(APPEND launch_options --preload $<TARGET_FILE:gpu_rank_setup>)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

function(coll_gpu_program program way)
  set(libraries_api coll)
  set(libraries_linked coll_pmpi)
  add_executable(${program} ${ARGN})
  target_include_directories(${program} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${program}
    PRIVATE coll_mpi_support ${libraries_${way}} coll_mpi gpu_test_driver ${CMAKE_DL_LIBS})
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(${program} coll_mpi_yield gpu_rank_setup nccl_double)
  if(way STREQUAL "preload")
    add_dependencies(${program} coll_pmpi)
  endif()
  add_dependencies(gpu_tests ${program})
endfunction()

function(coll_gpu_test subject)
  cmake_parse_arguments(PARSE_ARGV 1 test "DOUBLES_ONLY;SLOW" NAME
    "RANKS;GPUS;LAYOUTS;WAYS;CASES;ENVIRONMENT;SOURCES")
  if(test_UNPARSED_ARGUMENTS OR NOT test_RANKS)
    message(FATAL_ERROR "coll_gpu_test(${subject}) needs RANKS, and no unknown arguments")
  endif()
  if(test_DOUBLES_ONLY AND COLL_GPU_HARDWARE)
    return()
  endif()
  set(keywords NAME GPUS LAYOUTS WAYS CASES)
  set(defaults ${subject} own one api all)
  foreach(keyword default IN ZIP_LISTS keywords defaults)
    if(NOT test_${keyword})
      set(test_${keyword} ${default})
    endif()
  endforeach()
  if(NOT launcher_is_mpich)
    list(FILTER test_LAYOUTS INCLUDE REGEX ^one$)
  endif()
  list(PREPEND test_ENVIRONMENT ${gpu_test_environment})
  list(TRANSFORM test_ENVIRONMENT PREPEND --set=)
  set(labels gpu)
  if(test_SLOW)
    list(APPEND labels slow)
  endif()

  foreach(way ${test_WAYS})
    set(program gpu.${subject}.${way})
    if(NOT TARGET ${program})
      coll_gpu_program(${program} ${way} test_${subject}.c ${test_SOURCES})
    endif()
    set(options ${test_ENVIRONMENT} $<TARGET_FILE:${program}>)
    if(way STREQUAL "preload")
      list(PREPEND options --preload $<TARGET_FILE:coll_pmpi>)
    endif()
    foreach(case ${test_CASES})
      string(REGEX REPLACE "\\.all\\.$" . stem gpu.${test_NAME}.${case}.)
      string(REGEX REPLACE "\\.api\\.$" . stem ${stem}${way}.)
      foreach(gpus ${test_GPUS})
        foreach(layout ${test_LAYOUTS})
          foreach(ranks ${test_RANKS})
            set(name ${stem}${gpus}.${layout}.${ranks})
            coll_mpi_job(${name} ../mpi/support/launch.py --ranks ${ranks} --layout ${layout}
              --set TEST_CASE=${case} --set TEST_GPUS=${gpus} ${options})
            set_tests_properties(${name} PROPERTIES LABELS "${labels}")
          endforeach()
        endforeach()
      endforeach()
    endforeach()
  endforeach()
endfunction()
