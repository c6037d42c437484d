# The jobs start as those of tests/mpi do.
set(mpi_tests ${PROJECT_SOURCE_DIR}/tests/mpi)
get_directory_property(launch_options DIRECTORY ${mpi_tests} DEFINITION launch_options)
get_directory_property(launcher_is_mpich DIRECTORY ${mpi_tests} DEFINITION launcher_is_mpich)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

function(coll_example_test example operation layout ranks)
  set(name examples.${example}.${layout}.${ranks})
  coll_mpi_job(${name} run_example.py
    --ranks ${ranks} --layout ${layout} --operation ${operation} $<TARGET_FILE:${example}>)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT PYTHONPATH=${mpi_tests}/support)
endfunction()

foreach(ranks 1 2 5 6)
  coll_example_test(panel_multicast multicast one ${ranks})
  coll_example_test(breadth_first_search exchange one ${ranks})
endforeach()
coll_example_test(particle_migration exchange one 5)
if(launcher_is_mpich)
  coll_example_test(panel_multicast multicast ragged 9)
  coll_example_test(breadth_first_search exchange ragged 9)
endif()

foreach(abi ${COLL_ABIS})
  add_test(NAME examples.without_mpi.${abi} COMMAND Python3::Interpreter -B
    ${CMAKE_CURRENT_SOURCE_DIR}/without_mpi.py ${${abi}_mpiexec} $<TARGET_FILE:without_mpi>)
  set_tests_properties(examples.without_mpi.${abi} PROPERTIES
    ENVIRONMENT PYTHONPATH=${mpi_tests}/support TIMEOUT 120)
endforeach()
