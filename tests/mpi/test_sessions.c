/* A program of MPI Sessions never calls MPI_Init, and has no world. */
#include "support/expect.h"
#include "support/mpi_calls.h"

int main(void)
{
    MPI_Session session = MPI_SESSION_NULL;
    MPI_Group everyone = MPI_GROUP_NULL;
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &everyone);
    MPI_Comm_create_from_group(everyone, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&everyone);
    MPI_Comm_rank(comm, &world_rank);
    MPI_Comm_size(comm, &world_size);

    use_until_set_up(comm);
    checked_mpi_alltoall(comm, 1000, false);
    expect_calls("alltoall", BY_COLL, 1);

    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
    expectations_print();
    return 0;
}
