# A layer is every source in its folders. Only layers that link coll_mpi can see mpi.h.
function(coll_layer name)
  list(TRANSFORM ARGN APPEND /*.c OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_library(${name} OBJECT ${sources})
  set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET hidden)
  target_compile_options(${name} PRIVATE -fno-plt -fno-semantic-interposition)
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()

set(system_libraries PkgConfig::hwloc PkgConfig::inih Threads::Threads)

coll_layer(coll_portable base topo plan algos algos/bcast algos/allgather algos/alltoall algos/alltoallv
           algos/exchange route select shm)
target_link_libraries(coll_portable PUBLIC ${system_libraries})
coll_layer(coll_checker plan/check)
coll_layer(coll_runtime net core)
target_link_libraries(coll_runtime PUBLIC coll_mpi)
coll_layer(coll_intercept pmpi)
target_link_libraries(coll_intercept PUBLIC coll_mpi)

# An archive holds one prelinked object whose internal symbols are local, so that they cannot
# collide with a program's own.
function(coll_library name kind)
  set(objects "")
  foreach(layer ${ARGN})
    list(APPEND objects $<TARGET_OBJECTS:${layer}>)
  endforeach()
  if(kind STREQUAL STATIC)
    add_custom_command(OUTPUT ${name}.o
      COMMAND ${CMAKE_LINKER} -r -o ${name}.o ${objects}
      COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${name}.o
      DEPENDS ${ARGN} ${objects} COMMAND_EXPAND_LISTS VERBATIM)
    set(objects ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
  endif()
  add_library(${name} ${kind} ${objects})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${name} PUBLIC coll_mpi PRIVATE ${system_libraries})
endfunction()

coll_library(coll_static STATIC coll_portable coll_runtime)
set_target_properties(coll_static PROPERTIES OUTPUT_NAME coll)

# The interception library holds the API too, so a program that uses both has one copy of coll.
if(COLL_SIMULATED)
  # Simulated ranks would share the globals of a shared object.
  add_library(coll ALIAS coll_static)
  coll_library(coll_pmpi STATIC coll_portable coll_runtime coll_intercept)
else()
  coll_library(coll SHARED coll_portable coll_runtime)
  set_target_properties(coll PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  coll_library(coll_pmpi SHARED coll_portable coll_runtime coll_intercept)
endif()
