#include "support/api_calls.h"

#include "support/pattern.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static _Thread_local int calls;

void check_status(const char *file, int line, const char *call, coll_status actual,
                  coll_status expected)
{
    if (actual != expected)
        test_fail(file, line, call, "'%s' instead of '%s' (last error: %s)",
                  coll_status_string(actual), coll_status_string(expected), coll_last_error());
}

void check_cause(const char *cause)
{
    CHECK(strstr(coll_last_error(), cause), "'%s' does not say '%s'", coll_last_error(), cause);
}

void check_last_algorithm(const coll_comm *comm, const char *forced)
{
    const char *ran = coll_comm_last_algorithm(comm);
    const size_t length = strcspn(forced, ":");
    CHECK(strlen(ran) == length && strncmp(ran, forced, length) == 0, "'%s' ran instead of '%s'",
          ran, forced);
}

void checked_bcast(coll_comm *comm, size_t bytes, int root)
{
    const uint32_t seed = pattern_seed(calls++, root, 0);
    unsigned char *buffer = guarded_alloc(bytes);
    if (coll_comm_rank(comm) == root)
        pattern_fill(buffer, bytes, seed);
    CHECK_OK(coll_bcast(buffer, bytes, root, comm));
    pattern_check(buffer, bytes, seed);
    /* The buffer is the caller's again, so a peer that still reads it gets wrong bytes. */
    memset(buffer, BLANK, bytes);
    guarded_free(buffer, bytes);
}

void checked_alltoall(coll_comm *comm, size_t block_bytes, bool in_place)
{
    const int call = calls++, rank = coll_comm_rank(comm), size = coll_comm_size(comm);
    const size_t bytes = block_bytes * size;
    unsigned char *receive = guarded_alloc(bytes);
    unsigned char *send = in_place ? receive : guarded_alloc(bytes);
    for (int peer = 0; peer < size; peer++)
        pattern_fill(send + peer * block_bytes, block_bytes, pattern_seed(call, rank, peer));
    CHECK_OK(coll_alltoall(send, receive, block_bytes, comm));
    if (!in_place) {
        for (int peer = 0; peer < size; peer++)
            pattern_check(send + peer * block_bytes, block_bytes, pattern_seed(call, rank, peer));
        memset(send, BLANK, bytes);
        guarded_free(send, bytes);
    }
    for (int peer = 0; peer < size; peer++)
        pattern_check(receive + peer * block_bytes, block_bytes, pattern_seed(call, peer, rank));
    guarded_free(receive, bytes);
}

bool ranks_can_read_each_other(void)
{
    struct {
        struct iovec place;
        long process;
    } mine = {{&world_rank, sizeof world_rank}, getpid()}, next;
    MPI_Sendrecv(&mine, sizeof mine, MPI_BYTE, (world_rank + world_size - 1) % world_size, 0, &next,
                 sizeof next, MPI_BYTE, (world_rank + 1) % world_size, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    int value = 0;
    const struct iovec here = {&value, sizeof value};
    int can =
        world_size == 1 || process_vm_readv((pid_t)next.process, &here, 1, &next.place, 1, 0) > 0;
    MPI_Allreduce(MPI_IN_PLACE, &can, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    return can;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool algorithm_applies(const char *forced, int nodes, int ranks, bool can_single_copy)
{
    if (starts_with(forced, "shm-"))
        return nodes == 1 && (can_single_copy || !starts_with(forced, "shm-single-copy"));
    if (starts_with(forced, "two-level") || starts_with(forced, "node-aware"))
        return nodes > 1 && nodes < ranks;
    if (starts_with(forced, "torus") || starts_with(forced, "box"))
        return nodes > 1 && nodes == ranks;
    return true;
}

void declare_torus(int nodes)
{
    char shape[32];
    const int rows = nodes % 2 ? 1 : 2;
    snprintf(shape, sizeof shape, "%dx%d", rows, nodes / rows);
    setenv("COLL_TORUS", shape, 1);
}
