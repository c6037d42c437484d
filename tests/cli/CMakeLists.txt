find_package(Python3 REQUIRED COMPONENTS Interpreter)
get_directory_property(sanitizer DIRECTORY ../mpi DEFINITION sanitizer)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})


add_library(ticking_clock MODULE ticking_clock.c)

add_custom_target(cli_tests)
add_dependencies(cli_tests coll_cli coll_pmpi rounds_c ticking_clock)

# hwloc's PCI plug-in leaks inside MPI_Init.
set(environment MPIEXEC=${MPIEXEC_EXECUTABLE} PROGRAM=$<TARGET_FILE:coll_cli>
  GATE=$<TARGET_FILE:coll_pmpi> APP=$<TARGET_FILE:rounds_c> CLOCK=$<TARGET_FILE:ticking_clock>
  SANITIZER=${sanitizer} HWLOC_PLUGINS_BLACKLIST=hwloc_pci)

function(coll_cli_test script suite)
  string(TOLOWER cli.${suite} name)
  add_test(NAME ${name}
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${suite})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300 ${ARGN})
endfunction()

coll_cli_test(test_coll.py Commands)
coll_cli_test(test_coll.py Tune PROCESSORS 2)
coll_cli_test(test_run.py Run PROCESSORS 2)
coll_cli_test(test_compare.py Compare PROCESSORS 2)
coll_cli_test(test_info.py Info PROCESSORS 2)
coll_cli_test(test_draw.py Draw)
