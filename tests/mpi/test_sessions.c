/* A program of MPI Sessions never calls MPI_Init, and has no world. */
#include "support/expect.h"
#include "support/mpi_calls.h"

#include <string.h>

/* The keys of the program's attributes may have the numbers that coll's had in an earlier session.
 */
static void use_session(const char *name, bool has_attributes)
{
    static const char zeros[4096];
    static char attribute[sizeof zeros];
    MPI_Session session = MPI_SESSION_NULL;
    MPI_Group everyone = MPI_GROUP_NULL;
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Datatype every_other = MPI_DATATYPE_NULL;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &everyone);
    MPI_Comm_create_from_group(everyone, name, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&everyone);
    MPI_Comm_rank(comm, &world_rank);
    MPI_Comm_size(comm, &world_size);
    MPI_Type_vector(2, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    int comm_key = MPI_KEYVAL_INVALID, type_key = MPI_KEYVAL_INVALID;
    if (has_attributes) {
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &comm_key, NULL);
        MPI_Comm_set_attr(comm, comm_key, attribute);
        MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &type_key, NULL);
        MPI_Type_set_attr(every_other, type_key, attribute);
    }

    use_until_set_up(comm);
    checked_mpi_alltoall(comm, 1000, false);
    expect_calls("alltoall", BY_COLL, 1);
    int values[] = {world_rank, world_rank, world_rank + 7};
    MPI_Bcast(values, 1, every_other, 0, comm);
    CHECK(values[0] == 0 && values[1] == world_rank && values[2] == 7, "wrong data");

    if (has_attributes) {
        void *kept = NULL;
        int found = 0;
        MPI_Comm_get_attr(comm, comm_key, &kept, &found);
        CHECK(found && kept == attribute && !memcmp(attribute, zeros, sizeof zeros),
              "the attribute has changed");
        MPI_Comm_free_keyval(&comm_key);
        MPI_Type_free_keyval(&type_key);
    }
    MPI_Type_free(&every_other);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
}

int main(void)
{
    use_session("first", false);
    /* MPICH 4.0 cannot start again. */
#if !defined(MPICH_NUMVERSION) || MPICH_NUMVERSION >= 40200000
    use_session("second", true);
#endif
    expectations_print();
    return 0;
}
