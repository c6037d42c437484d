find_package(Python3 REQUIRED COMPONENTS Interpreter)

# hwloc's PCI plug-in leaks inside MPI_Init.
set(environment MPIEXEC=${MPIEXEC_EXECUTABLE} PROGRAM=$<TARGET_FILE:coll_cli>
  HWLOC_PLUGINS_BLACKLIST=hwloc_pci)
foreach(suite Commands Tune)
  string(TOLOWER cli.${suite} name)
  add_test(NAME ${name}
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/test_coll.py ${suite})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300)
endforeach()
set_tests_properties(cli.tune PROPERTIES PROCESSORS 2)
