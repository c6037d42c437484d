/* Programs that break MPI's rules on lengths and on aliasing, as the MPIs report or tolerate: a
 * block that is too long is an error, nothing is written past a buffer, and later calls are
 * unharmed. */
#include "support/mpi_calls.h"
#include "support/pattern.h"

#include <string.h>

static int class_of(int error)
{
    int class = MPI_SUCCESS;
    MPI_Error_class(error, &class);
    return class;
}

static void check_later_calls(void)
{
    checked_mpi_bcast(MPI_COMM_WORLD, 100, 1);
    checked_mpi_alltoall(MPI_COMM_WORLD, 100, false);
}

static void test_bcast(int sent, int room)
{
    test_context("a broadcast of %d bytes into %d", sent, room);
    const int bytes = world_rank == 0 ? sent : room;
    unsigned char *data = guarded_alloc(bytes);
    if (world_rank == 0)
        pattern_fill(data, sent, 1);
    const int class = class_of(MPI_Bcast(data, bytes, MPI_BYTE, 0, MPI_COMM_WORLD));
    if (world_rank == 0 || sent > room)
        CHECK_EQUAL(class, world_rank == 0 ? MPI_SUCCESS : MPI_ERR_TRUNCATE);
    pattern_check(data, bytes < sent ? bytes : sent, 1);
    guarded_free(data, bytes);
    check_later_calls();
}

/* Rank 0 sends `first` bytes, and the others `rest`. This rank has `room` for each. */
static void test_blocks(bool gathers, int first, int rest, int room)
{
    test_context("%s of %d and %d bytes into %d", gathers ? "an allgather" : "an all-to-all", first,
                 rest, room);
    const size_t sent = world_rank == 0 ? first : rest;
    unsigned char *send = guarded_alloc(sent * world_size),
                  *receive = guarded_alloc((size_t)room * world_size);
    for (int to = 0; to < world_size; to++)
        pattern_fill(send + to * sent, sent, pattern_seed(0, world_rank, to));
    const int class = class_of((gathers ? MPI_Allgather : MPI_Alltoall)(
        send, (int)sent, MPI_BYTE, receive, room, MPI_BYTE, MPI_COMM_WORLD));
    CHECK_EQUAL(class, first > room || rest > room ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    for (int from = 0; from < world_size && class == MPI_SUCCESS; from++)
        pattern_check(receive + (size_t)from * room, from ? rest : first,
                      pattern_seed(0, from, gathers ? 0 : world_rank));
    guarded_free(send, sent * world_size);
    guarded_free(receive, (size_t)room * world_size);
    check_later_calls();
}

static void test_aliased_alltoallv(int bytes)
{
    test_context("an alltoallv of %d bytes from and to one buffer", bytes);
    int counts[8], places[LENGTH(counts)];
    unsigned char *data = guarded_alloc((size_t)bytes * world_size);
    for (int peer = 0; peer < world_size; peer++) {
        counts[peer] = bytes;
        places[peer] = peer * bytes;
        pattern_fill(data + places[peer], bytes, pattern_seed(0, world_rank, peer));
    }
    CHECK_EQUAL(MPI_Alltoallv(data, counts, places, MPI_BYTE, data, counts, places, MPI_BYTE,
                              MPI_COMM_WORLD),
                MPI_SUCCESS);
    for (int peer = 0; peer < world_size; peer++)
        pattern_check(data + places[peer], bytes, pattern_seed(0, peer, world_rank));
    guarded_free(data, (size_t)bytes * world_size);
}

int main(void)
{
    static const int sizes[] = {8, 500, 5000, 100000, 3000000};
    test_begin(MPI_THREAD_SINGLE);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; i < LENGTH(sizes); i++) {
        test_aliased_alltoallv(sizes[i]);
        /* One rank's own two sizes differ. Open MPI's all-to-all refuses that by itself. */
        const int room = sizes[i] + (world_rank == 1 ? 4 : 0);
        test_blocks(true, sizes[i], sizes[i], room);
        test_blocks(true, sizes[i], sizes[i], 2 * sizes[i] - room);
#ifndef OPEN_MPI
        test_blocks(false, sizes[i], sizes[i], room);
        test_blocks(false, sizes[i], sizes[i], 2 * sizes[i] - room);
#endif
        /* Between nodes, other sizes take other algorithms, as they do in the MPIs. */
        for (int j = 0; j < LENGTH(sizes) && test_node_count() == 1; j++) {
            test_bcast(sizes[i], sizes[j]);
            for (int gathers = 0; gathers < 2; gathers++)
                test_blocks(gathers, sizes[i], sizes[j], sizes[world_rank ? j : i]);
        }
    }
    if (test_node_count() > 1) {
        unsigned char data[1001];
        memset(data, world_rank, sizeof data);
        const int class =
            class_of(MPI_Bcast(data, world_rank ? 1000 : 1001, MPI_BYTE, 0, MPI_COMM_WORLD));
        int failures = class == MPI_ERR_TRUNCATE;
        MPI_Allreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        CHECK(failures > 0 && data[1000] == world_rank, "the broadcast's length went unnoticed");
        check_later_calls();
    }
    return test_end();
}
