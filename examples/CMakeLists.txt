foreach(example panel_multicast breadth_first_search particle_migration)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE coll)
  set_target_properties(${example} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()

if(NOT COLL_SIMULATED)
  add_executable(fork_without_mpi fork_without_mpi.c)
  target_link_libraries(fork_without_mpi PRIVATE coll_without_mpi Threads::Threads)
  add_executable(without_mpi without_mpi.c)
  target_link_libraries(without_mpi PRIVATE coll_without_mpi)
  set_target_properties(fork_without_mpi without_mpi PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()
