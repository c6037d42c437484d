/* Linked between coll-bench and the libraries, to watch its calls or to spoil them, as $SPY says:
 *   log       rank 0 prints each broadcast's side, root and first eight bytes
 *   corrupt   the last rank gets a wrong last byte in messages of 4 bytes
 *   drop      broadcasts of 4 bytes return at once
 *   fail      broadcasts are given an invalid root
 *   starve    the last rank cannot allocate its buffers */
#include <coll/coll.h>

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SPOILED_BYTES = 4 };

/* The linker's --wrap sends calls of a function to spy_ here, and real_ to the function. */
#define WRAP(type, name, parameters)                      \
    type real_##name parameters __asm__("__real_" #name); \
    type spy_##name parameters __asm__("__wrap_" #name)

WRAP(coll_status, coll_bcast, (void *, size_t, int, coll_comm *));
WRAP(coll_status, coll_alltoall, (const void *, void *, size_t, coll_comm *));
WRAP(int, PMPI_Bcast, (void *, int, MPI_Datatype, int, MPI_Comm));
WRAP(void *, aligned_alloc, (size_t, size_t));

static bool mode_is(const char *mode)
{
    const char *chosen = getenv("SPY");
    return chosen && strcmp(chosen, mode) == 0;
}

static int world_rank(void)
{
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

static bool is_last_rank(void)
{
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    return world_rank() == ranks - 1;
}

static void log_bcast(const char *side, const void *buffer, size_t bytes, int root)
{
    uint64_t word = 0;
    if (mode_is("log") && world_rank() == 0 && bytes >= sizeof word) {
        memcpy(&word, buffer, sizeof word);
        printf("#spy %s %d %" PRIx64 "\n", side, root, word);
    }
}

static void corrupt(unsigned char *blocks, size_t bytes, int count)
{
    if (mode_is("corrupt") && is_last_rank() && bytes == SPOILED_BYTES)
        blocks[bytes * count - 1] ^= 1;
}

coll_status spy_coll_bcast(void *buffer, size_t bytes, int root, coll_comm *comm)
{
    if (mode_is("drop") && bytes == SPOILED_BYTES)
        return COLL_OK;
    const coll_status status = real_coll_bcast(buffer, bytes, mode_is("fail") ? 99 : root, comm);
    corrupt(buffer, bytes, 1);
    log_bcast("coll", buffer, bytes, root);
    return status;
}

coll_status spy_coll_alltoall(const void *send, void *receive, size_t bytes, coll_comm *comm)
{
    const coll_status status = real_coll_alltoall(send, receive, bytes, comm);
    corrupt(receive, bytes, coll_comm_size(comm));
    return status;
}

int spy_PMPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    const int error = real_PMPI_Bcast(buffer, count, type, root, comm);
    log_bcast("mpi", buffer, (size_t)count, root);
    return error;
}

void *spy_aligned_alloc(size_t alignment, size_t bytes)
{
    return mode_is("starve") && is_last_rank() ? NULL : real_aligned_alloc(alignment, bytes);
}
