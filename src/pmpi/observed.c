#include "pmpi/observed.h"

/* Success does not prove the handles valid: MPICH 5 returns it once a program's own error handler
 * has returned. A query on a null handle would then raise the error a second time. */
static bool lacks_size(const struct observation *observation, int result)
{
    return observation && !observation->is_sized && result == MPI_SUCCESS;
}

/* With no elements, the type may be junk. */
static int64_t bytes_of(int64_t elements, MPI_Datatype type)
{
    MPI_Count size = 0;
    int64_t bytes = 0;
    if (elements > 0 && type != MPI_DATATYPE_NULL)
        PMPI_Type_size_x(type, &size);
    return __builtin_mul_overflow(elements, size, &bytes) ? 0 : max64(bytes, 0);
}

static int peer_count(MPI_Comm comm)
{
    int is_inter = 0, peers = 1;
    PMPI_Comm_test_inter(comm, &is_inter);
    (is_inter ? PMPI_Comm_remote_size : PMPI_Comm_size)(comm, &peers);
    return peers;
}

static int record(struct observation *observation, int result)
{
    if (observation)
        observation_record(observation, result == MPI_SUCCESS);
    return result;
}

int observed_bcast(int result, int64_t count, MPI_Datatype type, int root)
{
    struct observation *observation = observation_stop();
    if (lacks_size(observation, result))
        observation_set_size(observation, root == MPI_PROC_NULL ? 0 : bytes_of(count, type), 1);
    return record(observation, result);
}

int observed_equal_blocks(int result, int64_t count, MPI_Datatype type, MPI_Comm comm)
{
    struct observation *observation = observation_stop();
    if (lacks_size(observation, result) && comm != MPI_COMM_NULL) {
        const int peers = peer_count(comm);
        observation_set_size(observation, bytes_of(count * peers, type), peers);
    }
    return record(observation, result);
}

int observed_varied_blocks(int result, struct varied side, MPI_Comm comm)
{
    struct observation *observation = observation_stop();
    if (lacks_size(observation, result) && comm != MPI_COMM_NULL && side.counts) {
        const int peers = peer_count(comm);
        int64_t elements = 0;
        for (int peer = 0; peer < peers; peer++)
            elements += count_at(&side, peer);
        observation_set_size(observation, bytes_of(elements, side.type), peers);
    }
    return record(observation, result);
}
