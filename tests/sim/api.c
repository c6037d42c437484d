/* Every algorithm of the regular collectives, the barrier, and two requests in flight together. */
#include "sim/clock.h"

#include <coll/coll.h>

#include <simgrid/actor.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int rank, ranks;

static void require_ok(coll_status status)
{
    require(status == COLL_OK, coll_last_error());
}

static unsigned char byte_of(int source, size_t index)
{
    return (unsigned char)(((size_t)source * 131071 + index + 1) * 0x9e3779b1U >> 19);
}

/* Block `source` is right if it is this rank's own, and otherwise wrong in every byte. */
static void fill(unsigned char *block, size_t bytes, int source)
{
    for (size_t i = 0; i < bytes; i++)
        block[i] = source == rank ? byte_of(source, i) : (unsigned char)~byte_of(source, i);
}

static void check(const unsigned char *block, size_t bytes, int source, const char *what)
{
    for (size_t i = 0; i < bytes; i++)
        require(block[i] == byte_of(source, i), what);
}

static void test_bcast(coll_comm *comm, size_t bytes)
{
    const int root = ranks * 3 / 8;
    unsigned char *message = malloc(bytes);
    require(message, "memory for the message");
    fill(message, bytes, root);
    require_ok(coll_bcast(message, bytes, root, comm));
    check(message, bytes, root, "bcast delivers every byte");
    free(message);
}

static void test_alltoall(coll_comm *comm, size_t bytes)
{
    const size_t total = bytes * ranks;
    unsigned char *send = calloc(2, total);
    require(send, "memory for the blocks");
    unsigned char *receive = send + total;
    fill(send, total, rank);
    require_ok(coll_alltoall(send, receive, bytes, comm));
    for (size_t i = 0; i < total; i++)
        require(receive[i] == byte_of((int)(i / bytes), rank * bytes + i % bytes),
                "alltoall delivers every byte");
    free(send);
}

static void test_allgather(coll_comm *comm, size_t bytes)
{
    unsigned char *blocks = malloc(bytes * ranks);
    require(blocks, "memory for the blocks");
    for (int source = 0; source < ranks; source++)
        fill(blocks + source * bytes, bytes, source);
    require_ok(coll_allgather(blocks + rank * bytes, blocks, bytes, comm));
    for (int source = 0; source < ranks; source++)
        check(blocks + source * bytes, bytes, source, "allgather delivers every byte");
    free(blocks);
}

/* Simulated ranks share one clock, and all start at the same instant. */
static void test_barrier(coll_comm *comm, int late_rank)
{
    const double delay = 0.01;
    clock_start();
    const double start = MPI_Wtime();
    if (rank == late_rank)
        sg_actor_sleep_for(2 * delay);
    require_ok(coll_barrier(comm));
    require(MPI_Wtime() > start + delay, "no rank leaves the barrier before the last has come");
}

/* Ends with the model's own choice. */
static void with_each_algorithm(coll_comm *comm, coll_op op, void (*test)(coll_comm *, size_t),
                                size_t bytes)
{
    const char *name = NULL;
    int applicable = 0;
    for (int i = 0; (name = coll_algorithm_name(op, i)); i++) {
        const coll_status status = coll_comm_force(comm, op, name);
        if (status == COLL_ERR_UNSUPPORTED)
            continue;
        require_ok(status);
        if (rank == 0)
            printf("%s\t%s\n", coll_op_name(op), name);
        test(comm, bytes);
        require(strcmp(coll_comm_last_algorithm(comm), name) == 0, "the forced algorithm runs");
        applicable++;
    }
    require(applicable > 1, "an algorithm besides the MPI's applies");
    require_ok(coll_comm_force(comm, op, NULL));
    test(comm, bytes);
}

/* Neighbouring ranks wait in opposite orders, so each request must advance in the other's wait. */
static void test_two_requests(coll_comm *comm)
{
    enum { MESSAGE_BYTES = 3001, BLOCK_BYTES = 5 };
    const int root = ranks - 2, first = rank % 2;
    unsigned char message[MESSAGE_BYTES], own[BLOCK_BYTES];
    unsigned char *blocks = calloc(ranks, BLOCK_BYTES);
    require(blocks, "memory for the blocks");
    fill(message, MESSAGE_BYTES, root);
    fill(own, BLOCK_BYTES, rank);

    coll_request *requests[2] = {NULL, NULL};
    clock_start();
    require_ok(coll_ibcast(message, MESSAGE_BYTES, root, comm, &requests[0]));
    require_ok(coll_iallgather(own, blocks, BLOCK_BYTES, comm, &requests[1]));
    require_ok(coll_wait(requests[first]));
    require_ok(coll_wait(requests[1 - first]));
    check(message, MESSAGE_BYTES, root, "the broadcast in flight delivers every byte");
    for (int source = 0; source < ranks; source++)
        check(blocks + source * BLOCK_BYTES, BLOCK_BYTES, source,
              "the allgather in flight delivers every byte");
    coll_request_free(requests[0]);
    coll_request_free(requests[1]);
    free(blocks);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    coll_comm *comm = NULL;
    require_ok(coll_comm_create(MPI_COMM_WORLD, &comm));
    with_each_algorithm(comm, COLL_OP_BCAST, test_bcast, 1237);
    with_each_algorithm(comm, COLL_OP_ALLTOALL, test_alltoall, 5);
    with_each_algorithm(comm, COLL_OP_ALLGATHER, test_allgather, 13);
    test_barrier(comm, ranks / 3);
    test_barrier(comm, ranks - 1);
    test_two_requests(comm);
    coll_comm_free(comm);
    puts("finished");
    return MPI_Finalize();
}
