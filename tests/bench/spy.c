/* Linked between coll-bench and the libraries, to watch its calls or to spoil them, as $SPY says:
 *   log       rank 0 prints each broadcast's side, root and first eight bytes
 *   shape     rank 0 prints the groups, block sizes and other choices behind its calls
 *   memory    rank 0 prints the address of what coll_alloc gives, and of each broadcast
 *   corrupt   the last rank gets, or deposits, a wrong last byte in messages of 4 bytes
 *   drop      broadcasts and deposits of 4 bytes return at once
 *   fail      broadcasts are given an invalid root
 *   stall     the last rank sleeps for 20 ms in every fifth broadcast
 *   starve    the last rank cannot allocate its buffers */
#include <coll/coll.h>

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SPOILED_BYTES = 4, CALLS_PER_STALL = 5, STALL_US = 20000 };

/* The linker's --wrap sends calls of a function to spy_ here, and real_ to the function. */
#define WRAP(type, name, parameters)                      \
    type real_##name parameters __asm__("__real_" #name); \
    type spy_##name parameters __asm__("__wrap_" #name)

WRAP(coll_status, coll_bcast, (void *, size_t, int, coll_comm *));
WRAP(coll_status, coll_alltoall, (const void *, void *, size_t, coll_comm *));
WRAP(coll_status, coll_alltoallv,
     (const void *, const size_t *, const size_t *, void *, const size_t *, const size_t *,
      coll_comm *));
WRAP(coll_status, coll_allgather, (const void *, void *, size_t, coll_comm *));
WRAP(coll_status, coll_allgatherv,
     (const void *, void *, const size_t *, const size_t *, coll_comm *));
WRAP(coll_status, coll_multicast, (void *, size_t, int, const int *, int, int, coll_comm *));
WRAP(coll_status, coll_multicast_group, (void *, size_t, int, int, coll_group *));
WRAP(coll_status, coll_exchange_deposit_to, (coll_exchange *, const void *, size_t, int));
WRAP(coll_status, coll_ibcast, (void *, size_t, int, coll_comm *, coll_request **));
WRAP(coll_status, coll_comm_use_proxy, (coll_comm *, int));
WRAP(int, PMPI_Comm_create_group, (MPI_Comm, MPI_Group, int, MPI_Comm *));
WRAP(int, PMPI_Bcast, (void *, int, MPI_Datatype, int, MPI_Comm));
WRAP(coll_status, coll_alloc, (size_t, void **));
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
    if (mode_is("memory") && world_rank() == 0)
        printf("#spy %s %p\n", side, buffer);
    if (mode_is("log") && world_rank() == 0 && bytes >= sizeof word) {
        memcpy(&word, buffer, sizeof word);
        printf("#spy %s %d %" PRIx64 "\n", side, root, word);
    }
}

static bool logs_shape(void)
{
    return mode_is("shape") && world_rank() == 0;
}

static void log_sizes(const size_t *bytes, const coll_comm *comm)
{
    if (!logs_shape())
        return;
    printf("#spy sizes");
    for (int rank = 0; rank < coll_comm_size(comm); rank++)
        printf(" %zu", bytes[rank]);
    putchar('\n');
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
    static int calls;
    if (mode_is("stall") && is_last_rank() && ++calls % CALLS_PER_STALL == 0)
        usleep(STALL_US);
    const coll_status status = real_coll_bcast(buffer, bytes, mode_is("fail") ? 99 : root, comm);
    corrupt(buffer, bytes, 1);
    log_bcast("coll", buffer, bytes, root);
    return status;
}

coll_status spy_coll_alltoall(const void *send, void *receive, size_t bytes, coll_comm *comm)
{
    if (logs_shape())
        puts(send == receive ? "#spy in-place" : "#spy apart");
    const coll_status status = real_coll_alltoall(send, receive, bytes, comm);
    corrupt(receive, bytes, coll_comm_size(comm));
    return status;
}

coll_status spy_coll_alltoallv(const void *send, const size_t *send_bytes,
                               const size_t *send_offsets, void *receive, const size_t *bytes,
                               const size_t *offsets, coll_comm *comm)
{
    const coll_status status =
        real_coll_alltoallv(send, send_bytes, send_offsets, receive, bytes, offsets, comm);
    corrupt((unsigned char *)receive + offsets[0], bytes[0], 1);
    log_sizes(send_bytes, comm);
    return status;
}

coll_status spy_coll_allgather(const void *send, void *receive, size_t bytes, coll_comm *comm)
{
    const coll_status status = real_coll_allgather(send, receive, bytes, comm);
    corrupt(receive, bytes, coll_comm_size(comm));
    return status;
}

coll_status spy_coll_allgatherv(const void *send, void *receive, const size_t *bytes,
                                const size_t *offsets, coll_comm *comm)
{
    const coll_status status = real_coll_allgatherv(send, receive, bytes, offsets, comm);
    corrupt((unsigned char *)receive + offsets[0], bytes[0], 1);
    log_sizes(bytes, comm);
    return status;
}

coll_status spy_coll_multicast(void *buffer, size_t bytes, int root, const int *ranks, int count,
                               int tag, coll_comm *comm)
{
    const coll_status status = real_coll_multicast(buffer, bytes, root, ranks, count, tag, comm);
    corrupt(buffer, bytes, 1);
    if (logs_shape()) {
        printf("#spy members");
        for (int i = 0; i < count; i++)
            printf(" %d", ranks[i]);
        putchar('\n');
    }
    return status;
}

coll_status spy_coll_multicast_group(void *buffer, size_t bytes, int root, int tag,
                                     coll_group *group)
{
    const coll_status status = real_coll_multicast_group(buffer, bytes, root, tag, group);
    corrupt(buffer, bytes, 1);
    if (logs_shape())
        puts("#spy group");
    return status;
}

coll_status spy_coll_exchange_deposit_to(coll_exchange *exchange, const void *data, size_t bytes,
                                         int rank)
{
    unsigned char copy[SPOILED_BYTES];
    if (logs_shape())
        printf("#spy deposit %d %zu\n", rank, bytes);
    if (bytes == SPOILED_BYTES && mode_is("drop"))
        return COLL_OK;
    if (bytes == SPOILED_BYTES) {
        data = memcpy(copy, data, bytes);
        corrupt(copy, bytes, 1);
    }
    return real_coll_exchange_deposit_to(exchange, data, bytes, rank);
}

coll_status spy_coll_ibcast(void *buffer, size_t bytes, int root, coll_comm *comm,
                            coll_request **request)
{
    const bool drops = mode_is("drop") && bytes == SPOILED_BYTES;
    return real_coll_ibcast(buffer, drops ? 0 : bytes, root, comm, request);
}

coll_status spy_coll_comm_use_proxy(coll_comm *comm, int on)
{
    if (logs_shape() && on)
        puts("#spy proxy");
    return real_coll_comm_use_proxy(comm, on);
}

int spy_PMPI_Comm_create_group(MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *made)
{
    if (logs_shape())
        puts("#spy communicator");
    return real_PMPI_Comm_create_group(comm, group, tag, made);
}

int spy_PMPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    const int error = real_PMPI_Bcast(buffer, count, type, root, comm);
    log_bcast("mpi", buffer, (size_t)count, root);
    return error;
}

coll_status spy_coll_alloc(size_t bytes, void **memory)
{
    const coll_status status = real_coll_alloc(bytes, memory);
    if (mode_is("memory") && world_rank() == 0)
        printf("#spy coll_alloc %p\n", *memory);
    return status;
}

void *spy_aligned_alloc(size_t alignment, size_t bytes)
{
    return mode_is("starve") && is_last_rank() ? NULL : real_aligned_alloc(alignment, bytes);
}
