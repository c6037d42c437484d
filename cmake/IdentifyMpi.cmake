# Sets COLL_MPI_IS_OPEN_MPI, and COLL_MPI_SONAME: the name by which a program asks for this MPI.
# A linked program tells both, even where the compiler adds the MPI by itself.
set(probe ${PROJECT_BINARY_DIR}/CMakeFiles/mpi_probe)
file(WRITE ${probe}.c [[
#include <mpi.h>
int main(void)
{
#ifdef OPEN_MPI
    static const char *volatile vendor = "vendor: Open MPI";
    (void)vendor;
#endif
    return PMPI_Finalize();
}
]])
try_compile(probe_built ${probe}.dir ${probe}.c LINK_LIBRARIES MPI::MPI_C
  LINK_OPTIONS -Wl,--as-needed COPY_FILE ${probe} OUTPUT_VARIABLE probe_log)
if(NOT probe_built)
  message(FATAL_ERROR "Cannot link a program with the MPI:\n${probe_log}")
endif()

file(STRINGS ${probe} vendor REGEX "vendor: Open MPI")
string(COMPARE NOTEQUAL "${vendor}" "" COLL_MPI_IS_OPEN_MPI)

execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${probe} OUTPUT_VARIABLE probe_headers)
if(NOT probe_headers MATCHES "NEEDED +([^ \n]*mpi[^ \n]*)")
  message(FATAL_ERROR "coll needs an MPI that is a shared library")
endif()
set(COLL_MPI_SONAME ${CMAKE_MATCH_1})
