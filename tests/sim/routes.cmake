# The test of real ranks, on more of them.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(mpi_tests ${PROJECT_SOURCE_DIR}/tests/mpi)
set(support api_calls.c expect.c pattern.c routed_calls.c test.c)
list(TRANSFORM support PREPEND ${mpi_tests}/support/)
add_executable(sim.routes
  ${mpi_tests}/test_routes.c ${support} ${PROJECT_SOURCE_DIR}/tools/sweep/script.c)
target_include_directories(sim.routes
  PRIVATE ${mpi_tests} ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(sim.routes PRIVATE coll)
set_target_properties(sim.routes PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_test(NAME sim.routes
  COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/bench/sim/platforms.py smp 100
          --cfg=smpi/coll-selector:mpich $<TARGET_FILE:sim.routes>)
# A simulation that deadlocks exits with 0.
set_tests_properties(sim.routes PROPERTIES TIMEOUT 300
  PASS_REGULAR_EXPRESSION "test: finished 0\n" FAIL_REGULAR_EXPRESSION "rank [0-9]+ of|[Dd]eadlock")
