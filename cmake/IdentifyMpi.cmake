# Sets PREFIX_IS_OPEN_MPI, PREFIX_HAS_SESSIONS, and PREFIX_SONAME: the name by which a program asks
# for the MPI that FindMPI found for `language`, C or CXX. A linked program tells them, even where
# the compiler adds the MPI by itself.
function(coll_identify_mpi prefix language)
  set(probe ${CMAKE_BINARY_DIR}/CMakeFiles/coll_mpi_probe_${language})
  string(TOLOWER ${language} extension)
  file(WRITE ${probe}.${extension} [[
#define MPICH_SKIP_MPICXX 1
#define OMPI_SKIP_MPICXX 1
#include <mpi.h>
int main(void)
{
#ifdef OPEN_MPI
    static const char *volatile vendor = "vendor: Open MPI";
    (void)vendor;
#endif
    #ifdef MPI_SESSION_NULL
    static const char *volatile feature = "feature: sessions";
    (void)feature;
#endif
    return PMPI_Finalize();
}
]])
  try_compile(coll_probe_built ${probe}.dir ${probe}.${extension}
    LINK_LIBRARIES MPI::MPI_${language} LINK_OPTIONS -Wl,--as-needed
    COPY_FILE ${probe} OUTPUT_VARIABLE log)
  if(NOT coll_probe_built)
    message(FATAL_ERROR "Cannot link a program with the MPI:\n${log}")
  endif()

  file(STRINGS ${probe} vendor REGEX "vendor: Open MPI")
  string(COMPARE NOTEQUAL "${vendor}" "" is_open_mpi)
  set(${prefix}_IS_OPEN_MPI ${is_open_mpi} PARENT_SCOPE)

  file(STRINGS ${probe} feature REGEX "feature: sessions")
  string(COMPARE NOTEQUAL "${feature}" "" has_sessions)
  set(${prefix}_HAS_SESSIONS ${has_sessions} PARENT_SCOPE)

  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${probe} OUTPUT_VARIABLE headers)
  if(NOT headers MATCHES "NEEDED +([^ \n]*mpi[^ \n]*)")
    message(FATAL_ERROR "coll needs an MPI that is a shared library")
  endif()
  set(${prefix}_SONAME ${CMAKE_MATCH_1} PARENT_SCOPE)
endfunction()
