# Communicators without MPI. No launcher is needed: each test forks its own ranks.
add_library(forking_runtime OBJECT runtime.c)
target_include_directories(forking_runtime PUBLIC .)
target_link_libraries(forking_runtime PUBLIC coll Threads::Threads)

foreach(subject collectives limits)
  add_executable(launcher.${subject} test_${subject}.c)
  target_link_libraries(launcher.${subject} PRIVATE forking_runtime)
  set_target_properties(launcher.${subject} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME launcher.${subject} COMMAND launcher.${subject})
endforeach()

add_test(NAME launcher.example COMMAND fork_without_mpi 3)
set_tests_properties(launcher.example PROPERTIES PASS_REGULAR_EXPRESSION "^3 x 3 .*: 0 wrong entries\n$")

# hwloc's PCI plug-in leaks.
set_tests_properties(launcher.collectives launcher.limits launcher.example PROPERTIES
  PROCESSORS 2 TIMEOUT 120 ENVIRONMENT HWLOC_COMPONENTS=-pci)
