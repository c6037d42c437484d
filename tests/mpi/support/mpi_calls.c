#include "support/mpi_calls.h"

#include "support/expect.h"
#include "support/pattern.h"

void checked_mpi_bcast(MPI_Comm comm, int bytes, int root)
{
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    const uint32_t seed = pattern_seed(bytes, root, 0);
    unsigned char *buffer = guarded_alloc(bytes);
    if (rank == root)
        pattern_fill(buffer, bytes, seed);
    CHECK_EQUAL(MPI_Bcast(buffer, bytes, MPI_BYTE, root, comm), MPI_SUCCESS);
    pattern_check(buffer, bytes, seed);
    guarded_free(buffer, bytes);
}

void checked_mpi_alltoall(MPI_Comm comm, int block_bytes, bool in_place)
{
    int rank = 0, size = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    const size_t block = block_bytes;
    unsigned char *send = guarded_alloc(block * size), *receive = guarded_alloc(block * size);
    for (int peer = 0; peer < size; peer++)
        pattern_fill((in_place ? receive : send) + peer * block, block,
                     pattern_seed(block_bytes, rank, peer));
    CHECK_EQUAL(MPI_Alltoall(in_place ? MPI_IN_PLACE : send, block_bytes, MPI_BYTE, receive,
                             block_bytes, MPI_BYTE, comm),
                MPI_SUCCESS);
    for (int peer = 0; peer < size; peer++)
        pattern_check(receive + peer * block, block, pattern_seed(block_bytes, peer, rank));
    guarded_free(send, block * size);
    guarded_free(receive, block * size);
}

void use_until_set_up(MPI_Comm comm)
{
    for (int call = 0; call <= MOST_DEFERRED_CALLS; call++)
        checked_mpi_bcast(comm, call + 1, 0);
    expect_calls_at_least("bcast", BY_COLL, 1);
}
