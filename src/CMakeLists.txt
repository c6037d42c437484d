# A layer is every source in its folders. Only layers that link an MPI's target can see mpi.h.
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
coll_layer(coll_portable base datatype reduce op observe topo plan route algos ${algorithms} select
  shm shm/messages gpu launch)
target_link_libraries(coll_portable PUBLIC ${system_libraries} PRIVATE coll_gpu_headers)
# Fused multiply-adds would make the bits depend on the CPU. No vector has a lane that is not an
# element, so none traps without cause.
set_source_files_properties(reduce/scalar_kernels.c PROPERTIES
  COMPILE_OPTIONS "-ffp-contract=off;-fno-tree-vectorize")
set_source_files_properties(reduce/vector_kernels.c PROPERTIES
  COMPILE_OPTIONS "-O3;-ffp-contract=off;-fno-trapping-math")
list(TRANSFORM pmix_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE pmix_headers)
set_source_files_properties(launch/pmix.c PROPERTIES
  COMPILE_OPTIONS "${pmix_headers}" COMPILE_DEFINITIONS COLL_HAS_PMIX=$<BOOL:${pmix_FOUND}>)
coll_layer(coll_checker plan/check)

foreach(abi ${COLL_ABIS})
  coll_layer(coll_runtime_${abi} net process comm call call/device api)
  target_link_libraries(coll_runtime_${abi} PUBLIC coll_mpi_${abi})
  coll_layer(coll_intercept_${abi} pmpi)
  target_link_libraries(coll_intercept_${abi} PUBLIC coll_mpi_${abi} ${CMAKE_DL_LIBS})
  target_compile_definitions(coll_intercept_${abi} PRIVATE
    COLL_ABI="${abi}" COLL_MPI_IS_OPEN_MPI=$<STREQUAL:${abi},openmpi>)
endforeach()
add_library(coll_runtime ALIAS coll_runtime_${COLL_ABI})
add_library(coll_intercept ALIAS coll_intercept_${COLL_ABI})

# With EDIT, the library holds one prelinked object, which objcopy has changed by those options.
function(coll_library name kind)
  cmake_parse_arguments(PARSE_ARGV 2 with "" "" "LAYERS;EDIT")
  list(TRANSFORM with_LAYERS REPLACE .+ $<TARGET_OBJECTS:\\0> OUTPUT_VARIABLE objects)
  if(with_EDIT)
    add_custom_command(OUTPUT ${name}.o
      COMMAND ${CMAKE_LINKER} -r -o ${name}.o ${objects}
      COMMAND ${CMAKE_OBJCOPY} ${with_EDIT} ${name}.o
      DEPENDS ${with_LAYERS} ${objects} COMMAND_EXPAND_LISTS VERBATIM)
    set(objects ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
  endif()
  add_library(${name} ${kind} ${objects})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${name} PRIVATE ${system_libraries})
  if(kind STREQUAL SHARED)
    # The helper thread outlives every communicator, so its code must stay.
    target_link_options(${name} PRIVATE LINKER:-z,nodelete
      LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/pmpi/wrappers.map)
    set_target_properties(${name} PROPERTIES
      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  endif()
endfunction()

# An archive's internal symbols are local, so that they cannot collide with a program's own.
set(api_layers coll_portable coll_runtime_${COLL_ABI})
coll_library(coll_static STATIC LAYERS ${api_layers} EDIT --localize-hidden)
target_link_libraries(coll_static PUBLIC coll_mpi)
set_target_properties(coll_static PROPERTIES OUTPUT_NAME coll)

if(COLL_SIMULATED)
  # Simulated ranks would share the globals of a shared object.
  add_library(coll ALIAS coll_static)
  coll_library(coll_pmpi STATIC LAYERS ${api_layers} coll_intercept_${COLL_ABI} EDIT --localize-hidden)
  target_link_libraries(coll_pmpi PUBLIC coll_mpi)
  return()
endif()

# The wrappers are beside the API, so a program that uses both has one copy of coll.
coll_library(coll SHARED LAYERS ${api_layers} coll_intercept_${COLL_ABI})
target_link_libraries(coll PUBLIC coll_mpi)

# A back end is the same, but names no MPI. It takes the program's, whatever that is called.
foreach(abi ${COLL_ABIS})
  coll_library(coll-${abi} SHARED LAYERS coll_portable coll_runtime_${abi} coll_intercept_${abi}
    EDIT --wildcard --weaken-symbol=*MPI* --weaken-symbol=ompi_*)
endforeach()
add_library(coll_without_mpi INTERFACE)
target_compile_definitions(coll_without_mpi INTERFACE COLL_WITHOUT_MPI)
target_link_libraries(coll_without_mpi INTERFACE coll-${COLL_ABI})

# It has the entries of every MPI.
file(GLOB sources CONFIGURE_DEPENDS preload/*.c)
add_library(coll_pmpi SHARED ${sources} base/loaded.c base/error.c base/text.c observe/clock.c)
set_target_properties(coll_pmpi PROPERTIES C_VISIBILITY_PRESET hidden)
target_include_directories(coll_pmpi PRIVATE ${PROJECT_SOURCE_DIR}/include .)
target_compile_definitions(coll_pmpi PRIVATE
  COLL_ABIS="${COLL_ABI_NAMES}" COLL_SOVERSION=${PROJECT_VERSION_MAJOR} COLL_MPI_IS_OPEN_MPI=1)
target_link_options(coll_pmpi PRIVATE LINKER:--hash-style=both
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/preload/preload.map)
target_link_libraries(coll_pmpi PRIVATE Threads::Threads ${CMAKE_DL_LIBS} INTERFACE coll)
list(TRANSFORM COLL_ABIS PREPEND coll- OUTPUT_VARIABLE back_ends)
add_dependencies(coll_pmpi coll ${back_ends})
