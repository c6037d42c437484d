# The protocol through shared memory, with threads as ranks: swept, stressed, counted and
# model-checked.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(src ${PROJECT_SOURCE_DIR}/src)
file(GLOB protocol CONFIGURE_DEPENDS ${src}/shm/*.c ${src}/shm/messages/*.c)

function(coll_thread_program name)
  add_executable(${name} sums.c threads.c trial.c ${ARGN})
  target_link_libraries(${name} PRIVATE coll_portable_archive)
  target_link_options(${name} PRIVATE LINKER:--wrap=shmat,--wrap=process_vm_readv,--wrap=process_vm_writev)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

function(coll_thread_test name machine)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES PROCESSORS 2 TIMEOUT 300 ENVIRONMENT
    "HWLOC_SYNTHETIC=${machine} pu:1;HWLOC_PLUGINS_BLACKLIST=hwloc_pci;TSAN_OPTIONS=halt_on_error=1")
endfunction()

# A program takes from the archive what it does not compile for itself.
add_library(coll_portable_archive STATIC)
target_link_libraries(coll_portable_archive PUBLIC coll_portable)
set_target_properties(coll_portable_archive PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(small_machine "package:2 l3:2 core:4")
coll_thread_program(ordering.paths paths.c)
coll_thread_test(ordering.paths "package:2 numa:2 l3:4 core:8" ordering.paths)
coll_thread_program(ordering.stress stress.c)
coll_thread_test(ordering.stress ${small_machine} ordering.stress 2000)

# The sanitizers exclude each other. ThreadSanitizer needs its addresses left alone.
if(NOT COLL_SANITIZE)
  coll_thread_program(ordering.counted counted.c ${protocol})
  target_compile_options(ordering.counted PRIVATE -include ${CMAKE_CURRENT_SOURCE_DIR}/counting.h)
  coll_thread_test(ordering.counted.levels "package:2 numa:2 l3:4 core:16" ordering.counted)
  coll_thread_test(ordering.counted.one_cache "package:1 l3:1 core:256" ordering.counted)

  foreach(subject races weakened)
    coll_thread_program(ordering.${subject} stress.c ${protocol} ${src}/datatype/layout.c ${src}/op/call.c)
    target_compile_options(ordering.${subject} PRIVATE -fsanitize=thread
      $<$<C_COMPILER_ID:GNU>:-Wno-tsan>) # the one fence is for a timer, and orders no data
    target_link_options(ordering.${subject} PRIVATE -fsanitize=thread)
    coll_thread_test(ordering.${subject} ${small_machine} setarch ${CMAKE_SYSTEM_PROCESSOR}
      --addr-no-randomize $<TARGET_FILE:ordering.${subject}> 300)
  endforeach()
  # It must notice if the protocol loses its ordering.
  target_compile_options(ordering.weakened PRIVATE -include ${CMAKE_CURRENT_SOURCE_DIR}/weaken.h)
  set_tests_properties(ordering.weakened PROPERTIES PASS_REGULAR_EXPRESSION "data race")

  find_program(COLL_SPIN spin)
  if(COLL_SPIN)
    add_test(NAME ordering.model COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/model.py
      ${COLL_SPIN} ${CMAKE_C_COMPILER})
  else()
    coll_missing_test(ordering.model spin)
  endif()
endif()
