include(routes.cmake)

find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_executable(sim.api api.c ${PROJECT_SOURCE_DIR}/bench/sim/clock.c)
target_include_directories(sim.api PRIVATE ${PROJECT_SOURCE_DIR}/bench)
target_link_libraries(sim.api PRIVATE coll charged_copies)

# SimGrid defines MPI's functions too, so the linker would take nothing from the archive unasked.
add_executable(sim.unmodified unmodified.c)
target_link_libraries(sim.unmodified PRIVATE
  -Wl,--whole-archive coll_pmpi -Wl,--no-whole-archive)

set_target_properties(sim.api sim.unmodified PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Adds a test sim.CHECK.PLATFORM for each platform. The checks are the functions of simulate.py.
function(coll_sim_test check program)
  foreach(platform fat smp torus)
    add_test(NAME sim.${check}.${platform}
      COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/simulate.py
              ${check} ${platform} $<TARGET_FILE:${program}>)
    set_tests_properties(sim.${check}.${platform} PROPERTIES
      ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/bench/sim TIMEOUT 300)
  endforeach()
endfunction()

coll_sim_test(timer coll-sim-timer)
coll_sim_test(multicast coll-sim-multicast)
coll_sim_test(api sim.api)
coll_sim_test(unmodified sim.unmodified)
