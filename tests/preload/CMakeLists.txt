# How programs reach coll: from each language, by dlopen, beside other libraries, or with no MPI.
include(PreloadTest.cmake)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(rounds_c rounds.c)
add_library(rounds_c_module MODULE rounds.c)
target_link_libraries(rounds_c PRIVATE coll_mpi)
target_link_libraries(rounds_c_module PRIVATE coll_mpi)
add_executable(late_loader late_loader.c)
target_link_libraries(late_loader PRIVATE ${CMAKE_DL_LIBS})
add_executable(disable test_disable.c)
target_link_libraries(disable PRIVATE coll_mpi_support coll_mpi)


# One copy of the preload has no back end beside it, and one is reached by a relative link.
add_custom_target(preload_tests ALL
  COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:coll_pmpi> stray_gate.so
  COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE:coll_pmpi> linked_gate.so)
add_dependencies(preload_tests
  coll_pmpi coll_mpi_yield rounds_c rounds_c_module late_loader disable)

set(c $<TARGET_FILE:rounds_c>)
set(late_c --set TEST_MODULE=$<TARGET_FILE:rounds_c_module> ${ignore_leaks}
           $<TARGET_FILE:late_loader>)

function(coll_rounds_test name)
  coll_preload_test(preload.${name} rounds.py --ranks 3 ${ARGN})
endfunction()

coll_rounds_test(c ${with_coll} ${c})
coll_rounds_test(c.late --preload ./linked_gate.so ${late_c})
list(REMOVE_ITEM COLL_ABIS ${COLL_ABI})
foreach(abi ${COLL_ABIS})
  add_executable(rounds_${abi} rounds.c)
  target_link_libraries(rounds_${abi} PRIVATE coll_mpi_${abi})
  coll_rounds_test(c.${abi} --mpiexec ${${abi}_mpiexec} ${with_coll} $<TARGET_FILE:rounds_${abi}>)
endforeach()
coll_rounds_test(c.disabled ${with_coll} --set COLL_DISABLE=1 --disabled ${c})
foreach(case first-rank last-rank deferred solitary unreadable)
  coll_preload_test(preload.disable.${case} ../mpi/support/launch.py --ranks 3 ${with_coll}
    --set TEST_CASE=${case} $<TARGET_FILE:disable>)
endforeach()

get_directory_property(sanitizer DIRECTORY ../mpi DEFINITION sanitizer)
add_test(NAME preload.no_mpi COMMAND Python3::Interpreter
  ${CMAKE_CURRENT_SOURCE_DIR}/no_mpi.py ${sanitizer} $<TARGET_FILE:coll_pmpi>)

add_subdirectory(beside)

# The MPI's own wrapper knows which compiler its modules were made by.
cmake_path(GET MPI_C_COMPILER FILENAME mpicc_name)
string(REPLACE mpicc mpifort mpifort_name "${mpicc_name}")
if(NOT mpifort_name MATCHES mpifort OR mpifort_name MATCHES _abi) # the standard ABI has no Fortran
  return()
endif()
find_program(COLL_MPIFORT ${mpifort_name} PATHS ${mpi_programs} NO_DEFAULT_PATH)
if(NOT COLL_MPIFORT)
  coll_missing_test(preload.fortran mpifort)
  return()
endif()

function(coll_fortran_program output name binding)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/${name}.F90)
  # mpif.h declares no interfaces, so buffers of different types look like mistakes.
  add_custom_command(OUTPUT ${output} DEPENDS ${source} VERBATIM
    COMMAND ${COLL_MPIFORT} -DBINDING_${binding} -fallow-argument-mismatch -w ${ARGN} ${source}
            -o ${output})
  target_sources(preload_tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${output})
endfunction()

foreach(binding mpif_h mpi mpi_f08)
  coll_fortran_program(rounds_${binding} rounds ${binding})
  set(program ${ignore_leaks} ${CMAKE_CURRENT_BINARY_DIR}/rounds_${binding})
  coll_rounds_test(fortran.${binding} ${with_coll} ${program})

  coll_fortran_program(sums_${binding} sums ${binding} -ffree-line-length-none)
  coll_preload_test(preload.fortran.${binding}.sums ../mpi/support/launch.py --ranks 3 ${with_coll}
    ${ignore_leaks} ${CMAKE_CURRENT_BINARY_DIR}/sums_${binding})

  coll_fortran_program(requests_${binding} requests ${binding} -ffree-line-length-none
    -DHAS_PERSISTENT=$<BOOL:${COLL_MPI_HAS_SESSIONS}>)
  coll_preload_test(preload.fortran.${binding}.requests ../mpi/support/launch.py --ranks 3
    ${with_coll} ${ignore_leaks} ${CMAKE_CURRENT_BINARY_DIR}/requests_${binding})

  coll_fortran_program(alloc_mem_${binding} alloc_mem ${binding})
  set(served 1)
  if(binding STREQUAL mpi_f08 AND NOT COLL_MPI_IS_OPEN_MPI)
    set(served 0) # MPICH's calls PMPI_Alloc_mem
  endif()
  coll_preload_test(preload.fortran.${binding}.alloc_mem ../mpi/support/launch.py --ranks 2
    ${with_coll} ${ignore_leaks} --set COLL_ALLOC_MEM=1 --set TEST_SERVED=${served}
    ${CMAKE_CURRENT_BINARY_DIR}/alloc_mem_${binding})
endforeach()
coll_fortran_program(delete_callback delete_callback mpi_f08)
coll_preload_test(preload.fortran.delete_callback ../mpi/support/launch.py --ranks 2 ${with_coll}
  ${ignore_leaks} ${CMAKE_CURRENT_BINARY_DIR}/delete_callback)
coll_fortran_program(rounds_mpi.so rounds mpi -shared -fPIC)
coll_rounds_test(fortran.late ${with_coll} ${ignore_leaks}
  --set TEST_MODULE=${CMAKE_CURRENT_BINARY_DIR}/rounds_mpi.so $<TARGET_FILE:late_loader>)
