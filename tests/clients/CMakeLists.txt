# Other people's programs under the preload. Each test checks that coll took part.
include(../preload/PreloadTest.cmake)
set(client ${with_coll} ${ignore_leaks})
string(REGEX REPLACE "^/usr/bin/mpicc\\." "" debian_mpi "${MPI_C_COMPILER}")

# The Python that is installed beside the MPI, if its mpi4py loads that MPI.
set(python ${mpi_programs}/python3)
execute_process(OUTPUT_VARIABLE mappings ERROR_QUIET COMMAND ${python} -c [[
import mpi4py
mpi4py.rc.initialize = False
import mpi4py.MPI
print(open("/proc/self/maps").read())]])
if(mappings MATCHES "/${COLL_MPI_SONAME}")
  set(program ${CMAKE_CURRENT_BINARY_DIR}/mpi4py)
  foreach(name rounds sums)
    file(GENERATE OUTPUT ${program}_${name}
      CONTENT "#!/bin/sh\nexec '${python}' -m mpi4py '${CMAKE_CURRENT_SOURCE_DIR}/mpi4py_${name}.py'\n"
      FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  endforeach()
  coll_preload_test(clients.mpi4py ../preload/rounds.py --ranks 3 ${client} ${program}_rounds)
  coll_preload_test(clients.mpi4py.sums ../mpi/support/launch.py --ranks 3 ${client} ${program}_sums)
elseif(debian_mpi STREQUAL openmpi)
  coll_missing_test(clients.mpi4py python3-mpi4py)
endif()

# Debian builds ScaLAPACK's tests for each of its own MPIs.
if(NOT debian_mpi MATCHES "^(mpich|openmpi)$")
  return()
endif()
foreach(program xdqr xdinv xdlu)
  find_program(COLL_CLIENT_${program} ${program} NO_DEFAULT_PATH
    PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/scalapack/${debian_mpi}-tests)
  set(name clients.scalapack.${program})
  if(NOT COLL_CLIENT_${program})
    coll_missing_test(${name} scalapack-mpi-test)
    continue()
  endif()
  coll_preload_test(${name} scalapack.py --ranks 4 ${client} ${COLL_CLIENT_${program}})
  if(NOT program STREQUAL xdqr)
    set_tests_properties(${name} PROPERTIES LABELS slow)
  endif()
endforeach()

# It builds these for Open MPI alone.
if(NOT debian_mpi STREQUAL openmpi)
  return()
endif()
find_program(COLL_CLIENT_hpcc hpcc)
find_library(COLL_CLIENT_fftw fftw3)
find_library(COLL_CLIENT_fftw_mpi fftw3_mpi)
if(COLL_CLIENT_hpcc)
  coll_preload_test(clients.hpcc hpcc.py --ranks 4 ${client} ${COLL_CLIENT_hpcc})
else()
  coll_missing_test(clients.hpcc hpcc)
endif()
if(COLL_CLIENT_fftw AND COLL_CLIENT_fftw_mpi)
  add_executable(fftw_transform fftw_transform.c)
  target_link_libraries(fftw_transform PRIVATE
    ${COLL_CLIENT_fftw_mpi} ${COLL_CLIENT_fftw} coll_mpi m)
  set_target_properties(fftw_transform PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  coll_preload_test(clients.fftw fftw.py --ranks 4 ${client} $<TARGET_FILE:fftw_transform>)
else()
  coll_missing_test(clients.fftw libfftw3-mpi-dev)
endif()
