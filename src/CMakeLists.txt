# A layer is every source in its folders. Only layers that link coll_mpi can see mpi.h.
function(coll_layer name)
  list(TRANSFORM ARGN APPEND /*.c OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_library(${name} OBJECT ${sources})
  set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET hidden)
  target_compile_options(${name} PRIVATE -fno-plt -fno-semantic-interposition)
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()

set(system_libraries PkgConfig::hwloc PkgConfig::inih Threads::Threads ${CMAKE_DL_LIBS})

# Each operation's algorithms are a folder.
file(GLOB algorithms LIST_DIRECTORIES true CONFIGURE_DEPENDS algos/*)
list(FILTER algorithms EXCLUDE REGEX "\\.[a-z]+$")
coll_layer(coll_portable base datatype reduce op observe topo plan route algos ${algorithms} select shm shm/messages gpu)
target_link_libraries(coll_portable PUBLIC ${system_libraries} PRIVATE coll_gpu_headers)
# Fused multiply-adds would make the bits depend on the CPU. No vector has a lane that is not an
# element, so none traps without cause.
set_source_files_properties(reduce/scalar_kernels.c PROPERTIES
  COMPILE_OPTIONS "-ffp-contract=off;-fno-tree-vectorize")
set_source_files_properties(reduce/vector_kernels.c PROPERTIES
  COMPILE_OPTIONS "-O3;-ffp-contract=off;-fno-trapping-math")
coll_layer(coll_checker plan/check)
coll_layer(coll_runtime net process comm call call/device api)
target_link_libraries(coll_runtime PUBLIC coll_mpi)
coll_layer(coll_intercept pmpi)
target_link_libraries(coll_intercept PUBLIC coll_mpi ${CMAKE_DL_LIBS})
target_compile_definitions(coll_intercept PRIVATE
  COLL_MPI_IS_OPEN_MPI=$<BOOL:${COLL_MPI_IS_OPEN_MPI}>
  COLL_MPI_HAS_SESSIONS=$<BOOL:${COLL_MPI_HAS_SESSIONS}>
  COLL_MPI_HAS_STATUS_ARRAYS=$<VERSION_GREATER_EQUAL:${MPI_C_VERSION},4.1>)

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
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${name} PUBLIC coll_mpi PRIVATE ${system_libraries})
endfunction()

# The library to preload. preload/preload.h says why it links neither the MPI nor libcoll.
function(coll_preload_library name mpi_soname)
  cmake_parse_arguments(PARSE_ARGV 2 with "" "LARGE_COUNTS;OPEN_MPI;SESSIONS;STATUS_ARRAYS" "")
  set(src ${PROJECT_SOURCE_DIR}/src)
  add_library(${name} SHARED ${src}/preload/entries.c ${src}/preload/preload.c
    ${src}/base/loaded.c ${src}/base/error.c ${src}/base/text.c)
  set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET hidden)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${src})
  target_compile_definitions(${name} PRIVATE
    COLL_MPI_SONAME="${mpi_soname}"
    COLL_LIBRARY_SONAME="$<TARGET_SONAME_FILE_NAME:coll>"
    COLL_MPI_HAS_LARGE_COUNTS=$<BOOL:${with_LARGE_COUNTS}>
    COLL_MPI_HAS_SESSIONS=$<BOOL:${with_SESSIONS}>
    COLL_MPI_HAS_STATUS_ARRAYS=$<BOOL:${with_STATUS_ARRAYS}>
    COLL_MPI_IS_OPEN_MPI=$<BOOL:${with_OPEN_MPI}>)
  target_link_options(${name} PRIVATE LINKER:--version-script=${src}/preload/preload.map)
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
endfunction()

coll_library(coll_static STATIC coll_portable coll_runtime)
set_target_properties(coll_static PROPERTIES OUTPUT_NAME coll)

if(COLL_SIMULATED)
  # Simulated ranks would share the globals of a shared object.
  add_library(coll ALIAS coll_static)
  coll_library(coll_pmpi STATIC coll_portable coll_runtime coll_intercept)
else()
  # The wrappers are beside the API, so a program that uses both has one copy of coll.
  coll_library(coll SHARED coll_portable coll_runtime coll_intercept)
  target_link_libraries(coll PRIVATE ${CMAKE_DL_LIBS})
  # The helper thread outlives every communicator, so its code must stay.
  target_link_options(coll PRIVATE LINKER:-z,nodelete
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/pmpi/wrappers.map)
  set_target_properties(coll PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

  coll_preload_library(coll_pmpi ${COLL_MPI_SONAME}
    LARGE_COUNTS $<VERSION_GREATER_EQUAL:${MPI_C_VERSION},4> OPEN_MPI ${COLL_MPI_IS_OPEN_MPI}
    SESSIONS ${COLL_MPI_HAS_SESSIONS} STATUS_ARRAYS $<VERSION_GREATER_EQUAL:${MPI_C_VERSION},4.1>)
  target_link_libraries(coll_pmpi INTERFACE coll)
  add_dependencies(coll_pmpi coll)
endif()
