/* A back end serves every release of its ABI, whichever one's mpi.h it was built with. So it refers
 * to the later functions weakly. The preload sends it no call of one that the MPI lacks. */
#ifndef COLL_PMPI_MPI_VERSIONS_H
#define COLL_PMPI_MPI_VERSIONS_H

#include <mpi.h>

#define MAYBE_ABSENT __attribute__((weak))

#if !COLL_SIMULATED

#ifndef MPI_SESSION_NULL
#ifdef OPEN_MPI
typedef struct ompi_instance_t *MPI_Session;
#else
typedef int MPI_Session;
#endif
#endif

#define DECLARE_LATER(name, parameters) \
    int MPI_##name parameters;          \
    MAYBE_ABSENT int PMPI_##name parameters

/* NOLINTBEGIN(readability-redundant-declaration,readability-named-parameter) */
DECLARE_LATER(Session_init, (MPI_Info, MPI_Errhandler, MPI_Session *));
DECLARE_LATER(Session_finalize, (MPI_Session *));
DECLARE_LATER(Group_from_session_pset, (MPI_Session, const char *, MPI_Group *));
DECLARE_LATER(Comm_idup_with_info, (MPI_Comm, MPI_Info, MPI_Comm *, MPI_Request *));
DECLARE_LATER(Request_get_status_all, (int, const MPI_Request[], int *, MPI_Status *));
DECLARE_LATER(Request_get_status_any, (int, const MPI_Request[], int *, int *, MPI_Status *));
DECLARE_LATER(Request_get_status_some, (int, const MPI_Request[], int *, int[], MPI_Status *));
DECLARE_LATER(Type_get_envelope_c,
              (MPI_Datatype, MPI_Count *, MPI_Count *, MPI_Count *, MPI_Count *, int *));
DECLARE_LATER(Type_get_contents_c, (MPI_Datatype, MPI_Count, MPI_Count, MPI_Count, MPI_Count, int[],
                                    MPI_Aint[], MPI_Count[], MPI_Datatype[]));
#ifdef OPEN_MPI
MAYBE_ABSENT MPI_Session PMPI_Session_f2c(MPI_Fint);
MAYBE_ABSENT MPI_Fint PMPI_Session_c2f(MPI_Session);
#endif
/* NOLINTEND(readability-redundant-declaration,readability-named-parameter) */

#endif

/* A handle of MPICH's is the same in Fortran, and most releases have no function to convert it. */
#if defined(OPEN_MPI) || COLL_SIMULATED
#define FROM_FORTRAN(Kind, handle) PMPI_##Kind##_f2c(handle)
#define TO_FORTRAN(Kind, handle) ((int)PMPI_##Kind##_c2f(handle))
#else
#define FROM_FORTRAN(Kind, handle) (handle)
#define TO_FORTRAN(Kind, handle) (handle)
#endif

#endif
