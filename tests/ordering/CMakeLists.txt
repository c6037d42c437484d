# The protocol through shared memory: stressed with threads as ranks, and model-checked.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
file(GLOB protocol CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/shm/*.c)

function(coll_stress_program name)
  add_executable(${name} stress.c threads.c ${protocol}
    ${PROJECT_SOURCE_DIR}/src/topo/hierarchy.c ${PROJECT_SOURCE_DIR}/src/observe/clock.c)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PRIVATE PkgConfig::hwloc Threads::Threads)
  target_compile_options(${name} PRIVATE ${ARGN})
  target_link_options(${name} PRIVATE ${ARGN}
    LINKER:--wrap=shmat,--wrap=shmdt,--wrap=process_vm_readv,--wrap=process_vm_writev)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

function(coll_stress_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  # Two packages of two caches each, so that broadcasts are relayed.
  set_tests_properties(${name} PROPERTIES PROCESSORS 2 TIMEOUT 300 ENVIRONMENT
    "HWLOC_SYNTHETIC=package:2 l3:2 core:2 pu:1;HWLOC_PLUGINS_BLACKLIST=hwloc_pci;TSAN_OPTIONS=halt_on_error=1")
endfunction()

coll_stress_program(ordering.stress)
coll_stress_test(ordering.stress ordering.stress 1500)

# The sanitizers exclude each other. ThreadSanitizer needs its addresses left alone.
if(NOT COLL_SANITIZE)
  set(fixed_addresses setarch ${CMAKE_SYSTEM_PROCESSOR} --addr-no-randomize)
  coll_stress_program(ordering.races -fsanitize=thread)
  coll_stress_test(ordering.races ${fixed_addresses} $<TARGET_FILE:ordering.races> 200)

  # It must notice if the protocol loses its ordering.
  coll_stress_program(ordering.weakened -fsanitize=thread)
  target_compile_options(ordering.weakened PRIVATE -include ${CMAKE_CURRENT_SOURCE_DIR}/weaken.h)
  coll_stress_test(ordering.weakened ${fixed_addresses} $<TARGET_FILE:ordering.weakened> 200)
  set_tests_properties(ordering.weakened PROPERTIES PASS_REGULAR_EXPRESSION "data race")

  find_program(COLL_SPIN spin)
  add_test(NAME ordering.model COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/model.py
    ${COLL_SPIN} ${CMAKE_C_COMPILER})
  if(NOT COLL_SPIN)
    set_tests_properties(ordering.model PROPERTIES DISABLED ON)
  endif()
endif()
